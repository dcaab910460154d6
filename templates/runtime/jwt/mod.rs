//! Bearer tokens that are JWTs, checked as an OAuth 2.1 resource server does.
