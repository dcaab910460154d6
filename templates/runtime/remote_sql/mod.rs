//! What the drivers for database servers share.
