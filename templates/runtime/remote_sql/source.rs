//! An opened data source. If its server is down at the start, it migrates when a call finds it up.

use std::sync::Arc;

use tokio::runtime::Handle;
use tokio::sync::{OnceCell, OwnedSemaphorePermit, Semaphore};
use tokio::task::block_in_place;
use tokio::time::timeout;

use super::fault::{Fault, Trouble};
use super::migrate::migrate;
use super::pool::{Lease, PATIENCE, Pool};
use super::script::cause;
use super::url::Url;
use super::{Database, Driver, Take};
use crate::runtime::data::Data;
use crate::runtime::data::rows::{Stored, within};
use crate::runtime::handler::{Backend, BoxFuture};
use crate::runtime::log;
use crate::runtime::settings::Settings;

const DEFAULT_POOL_SIZE: usize = 10;

pub struct Source<D: Driver> {
    pub name: &'static str,
    pub query_size: usize,
    database: &'static Database<D>,
    address: String,
    pool: Arc<Pool<D>>,
    /// Fewer than the connections, so that writers who wait for each other leave one for reads.
    writers: Arc<Semaphore>,
    migrated: Arc<OnceCell<()>>,
}

impl<D: Driver> Source<D> {
    pub fn open(database: &'static Database<D>, settings: &Settings) -> Result<Self, String> {
        let key = |option| format!("cameleer.datasource.{}.{option}", database.name);
        let url = Url::parse(&settings.require(&key("url"))?, &D::URL)
            .map_err(|rule| format!("{} {rule}", key("url")))?;
        let options =
            url.for_driver().parse().map_err(|error| format!("{}: {error}", key("url")))?;
        let size = settings.pool_size(database.name, DEFAULT_POOL_SIZE)?;
        let source = Self {
            name: database.name,
            query_size: settings.limits.query_size,
            database,
            address: url.address(),
            pool: Pool::new(options, size),
            writers: Arc::new(Semaphore::new((size - 1).max(1))),
            migrated: Arc::default(),
        };
        let started = block_in_place(|| Handle::current().block_on(source.start()));
        started.map_err(|cause| format!("{}: {cause}", source.address))?;
        Ok(source)
    }

    async fn start(&self) -> Result<(), String> {
        match self.pool.connect().await {
            Ok(connection) => {
                let migrations = self.database.migrations;
                self.migrated.get_or_try_init(|| migrate(connection, migrations)).await.copied()
            }
            Err(unconnected) if unconnected.may_pass() => {
                log::warn(format_args!("data source {}: {}", self.name, String::from(unconnected)));
                Ok(())
            }
            Err(unconnected) => Err(unconnected.into()),
        }
    }

    /// Runs a statement by itself, on a connection that can only read.
    pub async fn read(
        &self,
        sql: &'static str,
        parameters: &[&dyn Data],
        take: Take<'_>,
    ) -> Result<u64, Fault> {
        loop {
            let mut lease = self.lease().await?;
            let mut is_untouched = true;
            let mut take = |row: &dyn Stored| {
                is_untouched = false;
                take(row)
            };
            match lease.run(sql, parameters, &mut take).await {
                Err(fault) if is_untouched && was_stale(&lease, &fault) => {}
                result => return result,
            }
        }
    }

    pub async fn begin(&self, sql: &str) -> Result<(Lease<D>, OwnedSemaphorePermit), Fault> {
        let place = Arc::clone(&self.writers).acquire_owned().await.expect("it is never closed");
        Ok((self.lease_after(sql, true).await?, place))
    }

    /// A connection that has run `sql`, and so is known to be alive.
    async fn lease_after(&self, sql: &str, begins: bool) -> Result<Lease<D>, Fault> {
        loop {
            let mut lease = self.lease().await?;
            lease.in_transaction = begins;
            match lease.script(sql).await {
                Err(fault) if was_stale(&lease, &fault) => {}
                result => return result.map(|_| lease),
            }
        }
    }

    async fn lease(&self) -> Result<Lease<D>, Fault> {
        self.migrate().await.map_err(Fault::Unreachable)?;
        self.pool.lease().await
    }

    async fn migrate(&self) -> Result<(), String> {
        let migrations = self.database.migrations;
        if migrations.is_empty() || self.migrated.initialized() {
            return Ok(());
        }
        let (pool, migrated) = (Arc::clone(&self.pool), Arc::clone(&self.migrated));
        // A task of its own, so that no call's timeout cuts a migration short.
        let task = tokio::spawn(async move {
            let migrate = || async { migrate(pool.connect().await?, migrations).await };
            migrated.get_or_try_init(migrate).await.copied()
        });
        task.await.map_err(|error| error.to_string())?
    }

    async fn prepare_statements(&self) -> Result<String, String> {
        self.migrate().await?;
        let mut connection = self.pool.connect().await?;
        // MySQL refuses even to prepare a write outside a transaction that may write.
        connection.script("start transaction read write").await.map_err(|error| cause(&error))?;
        let mut faults = Vec::new();
        for sql in self.database.statements {
            if let Err(error) = connection.prepare(sql).await {
                faults.push(within(sql, cause(&error)));
                let again = connection.script("rollback; start transaction read write").await;
                again.map_err(|error| cause(&error))?;
            }
        }
        let _ = connection.close().await;
        if !faults.is_empty() {
            return Err(faults.join("\n"));
        }
        Ok(format!("all {} statements prepare", self.database.statements.len()))
    }
}

/// Whether the server had closed the connection before it was taken, as it does when it restarts.
fn was_stale<D: Driver>(lease: &Lease<D>, fault: &Fault) -> bool {
    lease.was_idle && fault.trouble::<D>() == Trouble::Lost
}

impl<D: Driver> Backend for Source<D> {
    fn address(&self) -> &str {
        &self.address
    }

    fn check(&self) -> BoxFuture<'_, Result<String, String>> {
        let placed = |text| format!("{}: {text}", self.address);
        Box::pin(async move { self.prepare_statements().await.map(placed).map_err(placed) })
    }

    fn probe(&self) -> BoxFuture<'_, Result<(), String>> {
        let probe = async {
            self.migrate().await?;
            let answer = timeout(PATIENCE, self.lease_after("select 1", false)).await;
            let answer = answer.map_err(|_| format!("no answer in {PATIENCE:?}"))?;
            answer.map(drop).map_err(|fault| fault.cause())
        };
        Box::pin(async { probe.await.map_err(|cause| format!("{}: {cause}", self.address)) })
    }

    fn close(&self) -> BoxFuture<'_, ()> {
        Box::pin(self.pool.close())
    }
}
