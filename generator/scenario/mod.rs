//! Scenario files, and the tests that they become.
