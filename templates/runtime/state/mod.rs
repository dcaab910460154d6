//! The state store: one durable record for each write.
