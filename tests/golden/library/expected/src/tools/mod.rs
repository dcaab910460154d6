//! The tools, one to a file. @generated

pub mod get_member;
pub mod lend_book;
pub mod refund_fine;
pub mod search_books;
pub mod update_member;
