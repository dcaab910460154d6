//! Values on their way into a statement. MySQL does not say which types it expects, so each goes as
//! the type that it has.

use std::borrow::Cow;

use sqlx::encode::IsNull;
use sqlx::error::BoxDynError;
use sqlx::mysql::{MySqlArguments, MySqlTypeInfo};
use sqlx::{Arguments, Encode, MySql, Type};

use crate::runtime::data::{Data, Number, Value};

/// Follows the marker of a list, and is followed by the index of its parameter and `*/`.
const LIST: &str = "?/*list ";

/// The statement with a marker for each item of its lists, and the values of all markers.
pub fn bind(
    sql: &'static str,
    parameters: &[&dyn Data],
    decimal: &MySqlTypeInfo,
) -> Result<(Cow<'static, str>, MySqlArguments), BoxDynError> {
    let (mut sql, mut arguments) = (Cow::Borrowed(sql), MySqlArguments::default());
    let has_lists = sql.contains(LIST);
    for (index, parameter) in parameters.iter().enumerate() {
        let marker = has_lists.then(|| format!("{LIST}{index}*/"));
        let Some(marker) = marker.filter(|marker| sql.contains(marker)) else {
            add(&mut arguments, &parameter.as_value(), decimal)?;
            continue;
        };
        let items: Vec<Box<serde_json::value::RawValue>> =
            serde_json::from_str(&parameter.to_text())?;
        for item in &items {
            let item = match Number::parse(item.get()) {
                Some(number) => Value::Number(number),
                None => serde_json::from_str::<serde_json::Value>(item.get())?.into(),
            };
            add(&mut arguments, &item, decimal)?;
        }
        let markers = match items.len() {
            0 => "select null from dual where false".to_owned(),
            count => vec!["?"; count].join(","),
        };
        sql = sql.replace(&marker, &markers).into();
    }
    Ok((sql, arguments))
}

fn add(
    out: &mut MySqlArguments,
    value: &Value,
    decimal: &MySqlTypeInfo,
) -> Result<(), BoxDynError> {
    match value {
        Value::Null => out.add(None::<&str>),
        Value::Bool(flag) => out.add(flag),
        Value::Number(Number::Int(int)) => out.add(int),
        // As a double, 0.1 would not equal the decimal 0.1, and would make sums inexact.
        Value::Number(number) => match number.to_string() {
            digits if digits.contains('e') => out.add(number.as_f64()),
            digits => out.add(Exact(digits, decimal)),
        },
        Value::Bytes(bytes) => out.add(bytes),
        Value::Text(text) => out.add(text),
        other => out.add(other.to_text()),
    }
}

struct Exact<'a>(String, &'a MySqlTypeInfo);

impl Type<MySql> for Exact<'_> {
    fn type_info() -> MySqlTypeInfo {
        <str as Type<MySql>>::type_info()
    }
}

impl Encode<'_, MySql> for Exact<'_> {
    fn encode_by_ref(&self, out: &mut Vec<u8>) -> Result<IsNull, BoxDynError> {
        Encode::<MySql>::encode_by_ref(&self.0, out)
    }

    fn produces(&self) -> Option<MySqlTypeInfo> {
        Some(self.1.clone())
    }
}
