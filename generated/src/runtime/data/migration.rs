//! Migrations, and how a database's record of them must agree with a server's.

use sha2::{Digest, Sha256};

/// The version of the rows in `cameleer_migrations`. Every later one keeps the `format` column.
pub const FORMAT: i64 = 1;

pub const NEWEST_FORMAT: &str = "select coalesce(max(format), 0) from cameleer_migrations";

pub struct Migration<'a> {
    pub name: &'a str,
    pub sql: &'a str,
}

impl Migration<'_> {
    /// The same whichever line ends a checkout gave the file.
    pub fn text(&self) -> String {
        self.sql.replace("\r\n", "\n")
    }

    pub fn checksum(&self) -> String {
        let digest = Sha256::digest(self.text().trim_end_matches('\n'));
        digest.iter().map(|byte| format!("{byte:02x}")).collect()
    }
}

pub fn check_format(format: i64) -> Result<(), String> {
    if format > FORMAT {
        return Err(format!(
            "its record of migrations has format {format}, and this server knows only {FORMAT}; \
             use a newer server"
        ));
    }
    Ok(())
}

/// Fails unless `applied`, which are names and checksums, is the start of `migrations`.
pub fn check_applied(applied: &[(String, String)], migrations: &[Migration]) -> Result<(), String> {
    for (position, (name, sha256)) in applied.iter().enumerate() {
        return Err(match migrations.get(position) {
            Some(ours) if ours.name == name && ours.checksum() == *sha256 => continue,
            Some(ours) if ours.name == name => format!(
                "migration {name} has changed since it was applied; restore it, and put the change \
                 in a new migration"
            ),
            Some(ours) if migrations.iter().any(|later| later.name == name) => format!(
                "migration {} comes before {name}, which is applied already; rename it to come last",
                ours.name
            ),
            _ => format!(
                "it has had migration {name}, which this server does not know; use a newer server, \
                 or restore that migration"
            ),
        });
    }
    Ok(())
}
