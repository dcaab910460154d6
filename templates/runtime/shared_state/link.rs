//! One connection with blocking calls, which comes back by itself after a failure.

use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use sqlx::postgres::{PgConnectOptions, PgConnection};
use sqlx::{ConnectOptions, Row};
use tokio::runtime::Runtime;

use crate::runtime::remote_sql::script::{cause, script};
use crate::runtime::state::{Error, Result};

/// Longer than `lock_timeout`, so that a lock is reported as one.
const PATIENCE: Duration = Duration::from_secs(8);

/// After a failure to connect, calls fail at once for this long.
const REST: Duration = Duration::from_millis(500);

/// A replica that freezes, or whose machine vanishes, soon loses its locks.
const SESSION: &str = "set default_transaction_isolation = 'read committed'; \
    set lock_timeout = '5s'; set idle_in_transaction_session_timeout = '20s'; \
    set tcp_keepalives_idle = 10; set tcp_keepalives_interval = 5; set tcp_keepalives_count = 3; \
    select set_config('synchronous_commit', 'on', false) where current_setting('synchronous_commit') = 'off';";

/// Apart from the server's, whose threads may all be waiting for these connections.
static SOCKETS: LazyLock<std::io::Result<Runtime>> = LazyLock::new(|| {
    tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()
});

pub struct Link {
    options: Arc<PgConnectOptions>,
    /// Run on every new connection.
    greeting: String,
    connection: Option<PgConnection>,
    is_in_transaction: bool,
    unreachable: Option<(Instant, Error)>,
}

impl Link {
    pub fn new(options: &Arc<PgConnectOptions>) -> Self {
        Self {
            options: Arc::clone(options),
            greeting: SESSION.to_owned(),
            connection: None,
            is_in_transaction: false,
            unreachable: None,
        }
    }

    /// Has `sql` run on each later connection.
    pub fn greet_with(&mut self, sql: &str) {
        self.greeting.push_str(sql);
    }

    /// Begins a transaction, and waits until no other has the lock with this number.
    pub fn begin(&mut self, lock: i64) -> Result<()> {
        self.is_in_transaction = false;
        self.script(&format!("begin; select pg_advisory_xact_lock({lock})"))?;
        self.is_in_transaction = true;
        Ok(())
    }

    pub fn commit(&mut self) -> Result<()> {
        let committed = self.script("commit");
        self.is_in_transaction = false;
        committed
    }

    pub fn roll_back(&mut self) {
        if std::mem::take(&mut self.is_in_transaction) {
            self.connection = None;
        }
    }

    pub fn script(&mut self, sql: &str) -> Result<()> {
        self.run(async |connection| script(connection, sql).await.map(drop))
    }

    /// Values are bound as text, and each row is one column of text.
    pub fn query(&mut self, sql: &'static str, values: &[&str]) -> Result<Vec<String>> {
        // No stored text has this character, which a client may send and PostgreSQL refuses.
        let values = values.iter().map(|value| value.replace('\0', "\u{fffd}"));
        self.run(async |connection| {
            let query = values.clone().fold(sqlx::query(sql), |query, value| query.bind(value));
            query.fetch_all(connection).await?.iter().map(|row| row.try_get(0)).collect()
        })
    }

    /// Any failure ends the connection, and so its transaction. Outside one, `work` may run twice.
    fn run<T>(&mut self, work: impl AsyncFn(&mut PgConnection) -> sqlx::Result<T>) -> Result<T> {
        let may_be_stale = self.connection.is_some() && !self.is_in_transaction;
        let mut connection = match self.connection.take() {
            Some(connection) => connection,
            None if self.is_in_transaction => return Err(lost("the connection ended")),
            None => self.connect()?,
        };
        match wait(work(&mut connection)) {
            Ok(done) => {
                self.connection = Some(connection);
                Ok(done)
            }
            Err(Error::Unreachable(_)) if may_be_stale => {
                drop(connection);
                self.run(work)
            }
            failed => failed,
        }
    }

    fn connect(&mut self) -> Result<PgConnection> {
        if let Some((_, error)) = self.unreachable.as_ref().filter(|(at, _)| at.elapsed() < REST) {
            return Err(error.clone());
        }
        let connected = wait(async {
            let mut connection = self.options.connect().await?;
            script(&mut connection, &self.greeting).await.map(|_| connection)
        });
        connected.inspect_err(|error| self.unreachable = Some((Instant::now(), error.clone())))
    }
}

fn wait<T>(work: impl Future<Output = sqlx::Result<T>>) -> Result<T> {
    let sockets = SOCKETS.as_ref().map_err(|error| Error::Other(error.to_string()))?;
    let in_time = async { tokio::time::timeout(PATIENCE, work).await };
    let done = tokio::task::block_in_place(|| sockets.block_on(in_time));
    done.map_err(|_| lost("it does not answer"))?.map_err(|error| {
        let code = error.as_database_error().and_then(|error| error.code());
        match code.as_deref() {
            Some("55P03") => Error::Locked,
            Some("53100") => Error::Full,
            // A connection fault, a shutdown, or a session that was ended for idling.
            Some(code) if !["08", "57P", "25P03"].iter().any(|class| code.starts_with(class)) => {
                Error::Other(format!("the state store failed: {}", cause(&error)))
            }
            _ => lost(&cause(&error)),
        }
    })
}

fn lost(cause: &str) -> Error {
    Error::Unreachable(cause.to_owned())
}
