//! The store's driver.

use std::cell::{Cell, RefCell};

use serde::de::DeserializeOwned;

use super::link::Link;
use crate::runtime::state::{self, Driver, Form, PRUNED_AT_ONCE, Record, Result, Tables};

const FORMAT: i64 = 1;

/// The advisory lock by which transactions take turns: "camstate" in ASCII.
const TURN: i64 = 0x6361_6d73_7461_7465;

const SCHEMA: &str = "
    create table cameleer_records (
        id text primary key, key text not null unique, stage text not null, due bigint not null,
        body text not null, position bigserial
    );
    create index on cameleer_records (stage, due);
    create index on cameleer_records (position) where stage = 'waiting';
    create table cameleer_forms (token text primary key, due bigint not null, body text not null);
    create index on cameleer_forms (due);
    create table cameleer_facts (name text primary key, value text not null);
    create table cameleer_disabled (tool text primary key);
    create table cameleer_audit (seq bigint primary key, line text not null);
";

pub struct Postgres {
    link: RefCell<Link>,
    has_changes: Cell<bool>,
}

impl Postgres {
    /// Makes no table.
    pub fn over(link: Link) -> Self {
        Self { link: RefCell::new(link), has_changes: Cell::new(false) }
    }

    pub fn is_set_up(&self) -> Result<bool> {
        // The catalog itself, since `to_regclass` may answer from a cache.
        let sql = "select relname::text from pg_class where relname = 'cameleer_facts' \
                   and relnamespace in (select oid from pg_namespace where nspname = any (current_schemas(false)))";
        if self.query(sql, &[])?.is_empty() {
            return Ok(false);
        }
        let format = self.fact("format")?.and_then(|format| format.parse().ok());
        state::check_format(format.unwrap_or(i64::MAX), FORMAT).map(|()| true)
    }

    /// Safe when replicas start together.
    pub fn set_up(&self) -> Result<()> {
        if self.is_set_up()? {
            return Ok(());
        }
        self.begin()?;
        if !self.is_set_up()? {
            self.link.borrow_mut().script(SCHEMA)?;
            self.set_fact("format", &FORMAT.to_string())?;
        }
        self.commit()
    }

    pub fn query(&self, sql: &'static str, values: &[&str]) -> Result<Vec<String>> {
        self.link.borrow_mut().query(sql, values)
    }

    fn change(&self, sql: &'static str, values: &[&str]) -> Result<()> {
        self.has_changes.set(true);
        self.query(sql, values).map(drop)
    }

    fn bodies<T: DeserializeOwned>(&self, sql: &'static str, values: &[&str]) -> Result<Vec<T>> {
        self.query(sql, values)?.iter().map(|body| Ok(serde_json::from_str(body)?)).collect()
    }
}

impl Driver for Postgres {
    fn begin(&self) -> Result<()> {
        self.has_changes.set(false);
        self.link.borrow_mut().begin(TURN)
    }

    fn has_changes(&self) -> bool {
        self.has_changes.get()
    }

    fn commit(&self) -> Result<()> {
        self.link.borrow_mut().commit()
    }

    fn roll_back(&self) {
        self.link.borrow_mut().roll_back();
    }

    /// Old versions of rows are for PostgreSQL's own vacuum to remove.
    fn scrub(&self) -> Result<bool> {
        Ok(true)
    }
}

impl Tables for Postgres {
    fn by_id(&self, id: &str) -> Result<Option<Record>> {
        Ok(self.bodies("select body from cameleer_records where id = $1", &[id])?.pop())
    }

    fn by_key(&self, key: &str) -> Result<Option<Record>> {
        Ok(self.bodies("select body from cameleer_records where key = $1", &[key])?.pop())
    }

    fn put(&self, record: &Record) -> Result<()> {
        let (stage, due) = record.schedule();
        let sql = "insert into cameleer_records values ($1, $2, $3, $4::bigint, $5) on conflict (id) \
                   do update set key = $2, stage = $3, due = $4::bigint, body = $5";
        let body = serde_json::to_string(record)?;
        self.change(sql, &[&record.id, &record.key, stage, &due.to_string(), &body])
    }

    fn remove(&self, id: &str) -> Result<()> {
        self.change("delete from cameleer_records where id = $1", &[id])
    }

    fn waiting(&self, skip: usize, count: usize) -> Result<Vec<Record>> {
        let sql = "select body from cameleer_records where stage = 'waiting' \
                   order by position limit $1::bigint offset $2::bigint";
        self.bodies(sql, &[&bigint(count), &bigint(skip)])
    }

    fn latest(&self, stage: &str, count: usize) -> Result<Vec<Record>> {
        let sql =
            "select body from cameleer_records where stage = $1 order by due desc limit $2::bigint";
        self.bodies(sql, &[stage, &bigint(count)])
    }

    fn count_waiting(&self) -> Result<u64> {
        let sql = "select count(*)::text from cameleer_records where stage = 'waiting'";
        Ok(self.bodies(sql, &[])?.pop().unwrap_or_default())
    }

    fn due(&self, stage: &str, now: i64, skip: usize, count: usize) -> Result<Vec<Record>> {
        let sql = "select body from cameleer_records where stage = $1 and due <= $2::bigint \
                   order by due limit $3::bigint offset $4::bigint";
        self.bodies(sql, &[stage, &now.to_string(), &bigint(count), &bigint(skip)])
    }

    fn form(&self, token: &str) -> Result<Option<Form>> {
        Ok(self.bodies("select body from cameleer_forms where token = $1", &[token])?.pop())
    }

    fn put_form(&self, token: &str, form: &Form) -> Result<()> {
        let values = [token, &form.expires.to_string(), &serde_json::to_string(form)?];
        self.change("insert into cameleer_forms values ($1, $2::bigint, $3)", &values)
    }

    fn remove_form(&self, token: &str) -> Result<()> {
        self.change("delete from cameleer_forms where token = $1", &[token])
    }

    fn prune(&self, now: i64) -> Result<bool> {
        let records = "delete from cameleer_records where id in (select id from cameleer_records \
                       where stage in ('decided', 'ended') and due <= $1::bigint \
                       limit $2::bigint) returning id";
        let forms = "delete from cameleer_forms where token in (select token from cameleer_forms \
                     where due <= $1::bigint limit $2::bigint) returning token";
        let values = [&*now.to_string(), &PRUNED_AT_ONCE.to_string()];
        let most = self.query(records, &values)?.len().max(self.query(forms, &values)?.len());
        Ok(most == PRUNED_AT_ONCE)
    }

    fn fact(&self, name: &str) -> Result<Option<String>> {
        Ok(self.query("select value from cameleer_facts where name = $1", &[name])?.pop())
    }

    fn set_fact(&self, name: &str, value: &str) -> Result<()> {
        let sql = "insert into cameleer_facts values ($1, $2) on conflict (name) do update set value = $2";
        self.change(sql, &[name, value])
    }
}

/// As `Link::query` binds it.
pub fn bigint(count: usize) -> String {
    i64::try_from(count).unwrap_or(i64::MAX).to_string()
}
