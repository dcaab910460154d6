//! End-to-end tests: shop.
