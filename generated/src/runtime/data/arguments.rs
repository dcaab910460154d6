//! A handler's typed arguments, read from JSON that has passed the guards.
//!
//! These macros stand where serde's derives would: an API of a thousand operations builds many
//! times faster with them.

use super::{Json, Number, Value};

pub trait Arguments: Sized {
    fn read(arguments: &serde_json::Value) -> Result<Self, Misfit>;
}

/// An argument that its schema allows but its type cannot hold, such as an integer of 65 bits.
#[derive(Debug)]
pub struct Misfit {
    pub argument: &'static str,
}

impl std::fmt::Display for Misfit {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "the argument `{}` is out of range for its type", self.argument)
    }
}

impl std::error::Error for Misfit {}

/// The type of an argument.
pub trait Argument: Sized {
    fn from_json(json: &serde_json::Value) -> Option<Self>;

    /// The value when the argument is left out.
    fn absent() -> Option<Self> {
        None
    }

    #[inline(never)]
    fn read(arguments: &serde_json::Value, argument: &'static str) -> Result<Self, Misfit> {
        arguments
            .get(argument)
            .map_or_else(Self::absent, Self::from_json)
            .ok_or(Misfit { argument })
    }
}

impl Argument for bool {
    fn from_json(json: &serde_json::Value) -> Option<Self> {
        json.as_bool()
    }
}

impl Argument for i64 {
    fn from_json(json: &serde_json::Value) -> Option<Self> {
        json.as_i64()
    }
}

impl Argument for Number {
    fn from_json(json: &serde_json::Value) -> Option<Self> {
        json.as_number().and_then(Number::from_json)
    }
}

impl Argument for String {
    fn from_json(json: &serde_json::Value) -> Option<Self> {
        json.as_str().map(str::to_owned)
    }
}

/// As `Option<Json>`, it tells null from absence.
impl Argument for Json {
    fn from_json(json: &serde_json::Value) -> Option<Self> {
        Some(Json::trusted(json.to_string()))
    }
}

impl Argument for Value {
    fn from_json(json: &serde_json::Value) -> Option<Self> {
        Some(json.clone().into())
    }

    fn absent() -> Option<Self> {
        Some(Value::Null)
    }
}

impl<T: Argument> Argument for Vec<T> {
    fn from_json(json: &serde_json::Value) -> Option<Self> {
        json.as_array()?.iter().map(T::from_json).collect()
    }
}

impl<T: Argument> Argument for Option<T> {
    fn from_json(json: &serde_json::Value) -> Option<Self> {
        T::from_json(json).map(Some).or(json.is_null().then_some(None))
    }

    fn absent() -> Option<Self> {
        Some(None)
    }
}

/// Declares a handler's arguments. `as "name"` gives the name that clients write, where the field's
/// differs, and `= value` a default.
#[macro_export]
macro_rules! arguments {
    (@read $json:ident, $name:expr) => {
        $crate::runtime::data::Argument::read($json, $name)?
    };
    (@read $json:ident, $name:expr, $default:expr) => {
        match $json.get($name) {
            Some(_) => $crate::arguments!(@read $json, $name),
            None => $default,
        }
    };
    (pub struct $name:ident {
        $($(#[$doc:meta])* $field:ident: $type:ty $(as $label:literal)? $(= $default:expr)?,)*
    }) => {
        pub struct $name {
            $($(#[$doc])* pub $field: $type,)*
        }

        impl $crate::runtime::data::Arguments for $name {
            fn read(_json: &serde_json::Value) -> Result<Self, $crate::runtime::data::Misfit> {
                Ok(Self {
                    $($field: $crate::arguments!(@read _json, $crate::row!(@label $field $($label)?) $(, $default)?),)*
                })
            }
        }
    };
}

/// Declares the enum for an argument that is one of a few texts.
#[macro_export]
macro_rules! choices {
    (pub enum $name:ident { $($variant:ident = $text:literal,)+ }) => {
        #[derive(Clone, Copy, PartialEq, Eq)]
        pub enum $name {
            $($variant,)+
        }

        impl $crate::runtime::data::Choice for $name {
            const ALL: &[(Self, &str)] = &[$((Self::$variant, $text),)+];

            fn as_str(self) -> &'static str {
                Self::ALL[self as usize].1
            }
        }

        impl $crate::runtime::data::Data for $name {
            fn write_json(&self, out: &mut String) {
                self.as_str().write_json(out);
            }

            fn to_value(&self) -> Value {
                self.as_str().to_value()
            }

            fn write_text(&self, out: &mut String) {
                out.push_str(self.as_str());
            }
        }
    };
}

pub trait Choice: Copy + Sync + 'static {
    const ALL: &[(Self, &str)];

    fn as_str(self) -> &'static str;
}

impl<T: Choice> Argument for T {
    fn from_json(json: &serde_json::Value) -> Option<Self> {
        Self::ALL.iter().find(|(_, text)| json == text).map(|(choice, _)| *choice)
    }
}
