//! Reads a statement's rows into structs, up to a limit on their size.

use std::cell::Cell;
use std::fmt;

use super::{Columns, FromValue, Row, Value, WrongType};

/// One row as a driver holds it.
pub trait Stored {
    /// `None` past the last column.
    fn name(&self, column: usize) -> Option<&str>;

    /// The error says what sort of thing the column holds instead.
    fn value(&self, column: usize, room: &Room) -> Result<Value, &'static str>;
}

/// How many more bytes the rows may take. `None` once they have asked for more.
pub struct Room(Cell<Option<usize>>);

impl Room {
    /// To be called before the bytes are copied.
    pub fn admit<'a>(&self, bytes: &'a [u8]) -> Result<&'a [u8], &'static str> {
        self.charge(bytes.len()).map(|()| bytes)
    }

    pub fn charge(&self, size: usize) -> Result<(), &'static str> {
        self.0.update(|left| left?.checked_sub(size));
        self.0.get().map(drop).ok_or("too much")
    }
}

/// Why rows were not taken. The text holds none of their data.
#[derive(Debug)]
pub enum Unreadable {
    /// They take more than this many bytes.
    TooLarge(usize),
    Unexpected(String),
}

impl fmt::Display for Unreadable {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unexpected(cause) => formatter.write_str(cause),
            Self::TooLarge(limit) => write!(
                formatter,
                "found more than {limit} bytes of rows (cameleer.limits.query-size). Ask for less"
            ),
        }
    }
}

pub struct Rows<R> {
    pub taken: Vec<R>,
    /// The column of each field. Empty if they are in order, as they are unless `select *` meets a
    /// table that has changed.
    places: Vec<usize>,
    room: Room,
    limit: usize,
    at_most_one: bool,
}

impl<R: Row> Rows<R> {
    pub fn all(limit: usize) -> Self {
        let room = Room(Some(limit).into());
        Self { taken: Vec::new(), places: Vec::new(), room, limit, at_most_one: false }
    }

    pub fn one(limit: usize) -> Self {
        Self { at_most_one: true, ..Self::all(limit) }
    }

    pub fn take(&mut self, row: &(impl Stored + ?Sized)) -> Result<(), Unreadable> {
        if self.taken.is_empty() {
            self.places = places(row, R::LABELS)?;
        } else if self.at_most_one {
            return Err(Unreadable::Unexpected("expected one row, but found several".to_owned()));
        }
        let fields = Fields { row, places: &self.places, room: &self.room };
        self.taken.push(R::read(&fields).map_err(|WrongType { index, expected, found }| {
            if self.room.0.get().is_none() {
                return Unreadable::TooLarge(self.limit);
            }
            let column = row.name(fields.column(index)).unwrap_or("?");
            Unreadable::Unexpected(format!(
                "column `{column}` must hold {expected}, but a row has {found}"
            ))
        })?);
        Ok(())
    }
}

fn places(row: &(impl Stored + ?Sized), labels: &[&str]) -> Result<Vec<usize>, Unreadable> {
    if labels.iter().enumerate().all(|(index, label)| row.name(index) == Some(label)) {
        return Ok(Vec::new());
    }
    let place = |label: &&str| {
        let mut names = (0..).map_while(|column| row.name(column));
        (names.position(|name| name.eq_ignore_ascii_case(label)))
            .ok_or_else(|| Unreadable::Unexpected(format!("there is no column `{label}`")))
    };
    labels.iter().map(place).collect()
}

struct Fields<'a, S: ?Sized> {
    row: &'a S,
    places: &'a [usize],
    room: &'a Room,
}

impl<S: ?Sized> Fields<'_, S> {
    fn column(&self, field: usize) -> usize {
        self.places.get(field).copied().unwrap_or(field)
    }
}

impl<S: Stored + ?Sized> Columns for Fields<'_, S> {
    fn value(&self, index: usize) -> Result<Value, WrongType> {
        let unreadable =
            |found| WrongType { index, expected: "a value that routes can use", found };
        self.room.charge(size_of::<Value>()).map_err(unreadable)?;
        self.row.value(self.column(index), self.room).map_err(unreadable)
    }
}

/// A row of one column, whatever its name.
pub struct OnlyColumn<T>(pub Option<T>);

impl<T: FromValue> Row for OnlyColumn<T> {
    const LABELS: &[&str] = &[];

    fn read(columns: &impl Columns) -> Result<Self, WrongType> {
        columns.get(0).map(Self)
    }
}

/// A cause and its statement, on one line.
pub fn within(sql: &str, cause: impl fmt::Display) -> String {
    format!("{cause}, in `{}`", sql.split_whitespace().collect::<Vec<_>>().join(" "))
}
