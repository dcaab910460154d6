//! HTTP APIs, and the requests that tools make of them.

pub struct Api {
    pub name: String,
}

pub struct Request {}
