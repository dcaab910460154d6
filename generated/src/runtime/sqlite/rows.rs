//! Values on their way into a statement, and rows on their way out.

use std::cell::Cell;

use rusqlite::types::{Value as Stored, ValueRef};
use rusqlite::{Connection, Statement};

use super::fault::Fault;
use crate::runtime::data::{Columns, Data, FromValue, Number, Row, Value, WrongType};

/// A statement that is ready to run.
pub struct Cursor<'a> {
    connection: &'a Connection,
    statement: rusqlite::CachedStatement<'a>,
    /// The most bytes that its rows may take.
    limit: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(
        connection: &'a Connection,
        sql: &str,
        parameters: &[&dyn Data],
        limit: usize,
    ) -> Result<Self, Fault> {
        let mut statement = connection.prepare_cached(sql)?;
        for (index, parameter) in parameters.iter().enumerate() {
            statement.raw_bind_parameter(index + 1, stored(parameter.to_value()))?;
        }
        Ok(Self { connection, statement, limit })
    }

    pub fn all<R: Row>(self) -> Result<Vec<R>, Fault> {
        let mut all = Vec::new();
        self.each(|row| {
            all.push(row);
            Ok(())
        })?;
        Ok(all)
    }

    pub fn one<R: Row>(self) -> Result<Option<R>, Fault> {
        let mut one = None;
        self.each(|row| match one.replace(row) {
            None => Ok(()),
            Some(_) => Err(Fault::Unexpected("expected one row, but found several".to_owned())),
        })?;
        Ok(one)
    }

    pub fn value<T: FromValue>(self) -> Result<Option<T>, Fault> {
        Ok(self.one()?.and_then(|OnlyColumn(value)| value))
    }

    pub fn changes(mut self) -> Result<i64, Fault> {
        let before = self.connection.total_changes();
        let mut rows = self.statement.raw_query();
        while rows.next()?.is_some() {}
        // `changes` keeps an earlier statement's count unless this one is a write.
        let wrote = self.connection.total_changes() != before;
        Ok(if wrote { self.connection.changes() as i64 } else { 0 })
    }

    fn each<R: Row>(mut self, mut take: impl FnMut(R) -> Result<(), Fault>) -> Result<(), Fault> {
        let size = Cell::new(0);
        let mut rows = self.statement.raw_query();
        let mut places = None;
        while let Some(row) = rows.next()? {
            // Only now are the names sure, as SQLite prepares again if a table has changed.
            let places = match &mut places {
                Some(known) => known,
                unknown => unknown.insert(Places::find(row.as_ref(), R::LABELS)?),
            };
            let read = R::read(&Cells { row, places, size: &size, limit: self.limit });
            if size.get() > self.limit {
                return Err(Fault::TooLarge(self.limit));
            }
            take(read.map_err(|wrong| wrong_type(row.as_ref(), places, &wrong))?)?;
        }
        Ok(())
    }
}

fn stored(value: Value) -> Stored {
    match value {
        Value::Null => Stored::Null,
        Value::Bool(flag) => Stored::Integer(flag.into()),
        Value::Number(Number::Int(int)) => Stored::Integer(int),
        Value::Number(Number::Float(real) | Number::Real(real)) => Stored::Real(real),
        Value::Text(text) => Stored::Text(text),
        Value::Bytes(bytes) => Stored::Blob(bytes),
        Value::Json(json) => Stored::Text(json.into_string()),
        Value::List(_) | Value::Map(_) => Stored::Text(value.to_text()),
    }
}

fn wrong_type(statement: &Statement<'_>, places: &Places, wrong: &WrongType) -> Fault {
    let WrongType { index, expected, found } = wrong;
    let column = statement.column_name(places.of(*index)).unwrap_or("?");
    Fault::Unexpected(format!("column `{column}` must hold {expected}, but a row has {found}"))
}

/// The column of each field. Empty if they are in order, as they are unless `select *` meets a table
/// that differs from its DDL.
struct Places(Vec<usize>);

impl Places {
    fn find(statement: &Statement<'_>, labels: &[&str]) -> Result<Self, Fault> {
        let is_in_place =
            |(index, label): (usize, &&str)| statement.column_name(index) == Ok(label);
        if labels.iter().enumerate().all(is_in_place) {
            return Ok(Self(Vec::new()));
        }
        let place = |label: &&str| {
            let missing = |_| Fault::Unexpected(format!("there is no column `{label}`"));
            statement.column_index(label).map_err(missing)
        };
        labels.iter().map(place).collect::<Result<_, _>>().map(Self)
    }

    fn of(&self, field: usize) -> usize {
        self.0.get(field).copied().unwrap_or(field)
    }
}

struct OnlyColumn<T>(Option<T>);

impl<T: FromValue> Row for OnlyColumn<T> {
    const LABELS: &[&str] = &[];

    fn read(columns: &impl Columns) -> Result<Self, WrongType> {
        columns.get(0).map(Self)
    }
}

/// One row, which adds what is read from it to `size`.
struct Cells<'a> {
    row: &'a rusqlite::Row<'a>,
    places: &'a Places,
    size: &'a Cell<usize>,
    limit: usize,
}

impl Columns for Cells<'_> {
    fn value(&self, index: usize) -> Result<Value, WrongType> {
        let wrong = |found| WrongType { index, expected: "a value", found };
        let cell = self.row.get_ref(self.places.of(index)).map_err(|_| wrong("no such column"))?;
        let length = match cell {
            ValueRef::Text(bytes) | ValueRef::Blob(bytes) => bytes.len(),
            _ => 0,
        };
        self.size.set(self.size.get() + size_of::<Value>() + length);
        Ok(match cell {
            // The rows are about to be refused, so nothing more is copied.
            _ if self.size.get() > self.limit => Value::Null,
            ValueRef::Null => Value::Null,
            ValueRef::Integer(int) => Value::Number(Number::Int(int)),
            ValueRef::Real(real) => Value::Number(Number::Real(real)),
            ValueRef::Blob(bytes) => Value::Bytes(bytes.to_vec()),
            ValueRef::Text(bytes) => Value::Text(
                str::from_utf8(bytes).map_err(|_| wrong("text that is not UTF-8"))?.to_owned(),
            ),
        })
    }
}
