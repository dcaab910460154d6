//! Properties of the guards' parts. The whole is tested through a binary, in tests/suite/guards/.

mod arguments;
mod audit;
mod panics;
mod redaction;
mod store;
