//! The databases and APIs that this server reaches. @generated

use crate::runtime::sqlite;
use crate::routes;
use crate::tools;

pub static STORE: sqlite::Database = sqlite::Database {
    name: "store",
    migrations: &[
        sqlite::Migration {
            name: "store.sql",
            sql: include_str!("../migrations/store/store.sql"),
        },
    ],
    statements: &[
        routes::name_item::NAME,
        tools::result::RESULT,
        tools::short::NAME,
        tools::canonical::NAME,
        tools::one_item::ITEM,
        tools::bound_values::ITEMS,
        tools::targets::QUOTED,
        tools::targets::FEATURED,
        tools::targets::TOTAL,
        tools::targets::ITEMS,
        tools::several_rows::ITEM,
        tools::column_as_parameter::ITEM,
        tools::column_as_parameter::ITEM_2,
        tools::add_note::INSERT_NOTE,
        tools::add_note::UPDATE_NOTE,
        tools::each_item::ITEMS,
        tools::handled::INSERT_NOTE,
        tools::handled::INSERT_NOTE_2,
        tools::handled::COUNT,
    ],
};
