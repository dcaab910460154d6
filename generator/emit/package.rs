//! The files around the handlers: the manifest, the runtime, and the tables that tie them together.

use minijinja::value::Serde;
use minijinja::{Environment, UndefinedBehavior};
use serde_json::{Value, json};

use super::entry::{option, redactions, slice};
use super::symbols::Symbols;
use super::{Files, Package, database, literal, request};
use crate::ir::{Engine, Program, System};

/// Every file under `templates/`, by its path there.
const TEMPLATES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/templates.rs"));

const PACKAGE_IN_LOCK: &str = "name = \"cameleer-crate\"";

pub fn add(
    files: &mut Files,
    program: &Program,
    symbols: &Symbols,
    package: &Package,
) -> Result<(), minijinja::Error> {
    let uses = |engine| program.databases.iter().any(|database| database.engine == engine);
    let has_jwt = program.verifies_tokens;
    let shares_state = program.shares_state;
    let has = json!({
        "apis": !program.apis.is_empty(),
        "bean": !program.beans.is_empty(),
        "jwt": has_jwt,
        "mysql": uses(Engine::MySql),
        "postgres": uses(Engine::Postgres) || shares_state,
        "postgres_source": uses(Engine::Postgres),
        "remote_sql": uses(Engine::Postgres) || uses(Engine::MySql) || shares_state,
        "scenarios": package.scenarios.is_some(),
        "shared_state": shares_state,
        "sqlite": uses(Engine::Sqlite),
        "upstream": !program.apis.is_empty() || has_jwt,
    });
    let mut systems: Vec<_> =
        program.databases.iter().map(|each| database::definition(files, each, symbols)).collect();
    systems.extend(
        program
            .apis
            .iter()
            .map(|api| request::api(api, &symbols.systems[&System::Api(api.name.clone())])),
    );
    let pairs = |pairs: &[(String, String)]| {
        slice(pairs.iter().map(|(key, value)| {
            format!("({}, {})", literal::string(key), literal::wrapped(value, "            "))
        }))
    };
    let statics = |folder: &str, modules: &[String], name: &str| {
        slice(modules.iter().map(|module| format!("&{folder}::{module}::{name}")))
    };
    let folders = ["beans", "prompts", "resources", "routes", "tools"]
        .into_iter()
        .filter(|folder| files.contains_key(&format!("src/{folder}/mod.rs")));
    let folders: Vec<_> = folders.collect();
    let mut system_names: Vec<_> =
        symbols.systems.values().map(|name| format!("&systems::{name}")).collect();
    system_names.sort();
    let context = json!({
        "name": program.name,
        "library": program.name.replace('-', "_"),
        "member": package.is_member,
        "has": has,
    "dependencies": program.dependencies,
        "readme": super::readme::context(program, symbols),
        "folders": folders,
        "systems": systems,
        "statement_folders": folders.iter().filter(|folder| symbols.statements.values().flatten().any(|path| path.starts_with(**folder))).collect::<Vec<_>>(),
        "values": Vec::from_iter(symbols.values.values()),
        "baked": {
            "defaults": pairs(&program.settings.defaults),
            "fixed": pairs(&program.settings.fixed),
            "values": slice(symbols.values.keys().map(|placeholder| literal::string(placeholder))),
        },
        "server": {
            "systems": slice(system_names),
            "tools": statics("tools", &symbols.tools, "TOOL"),
            "resources": statics("resources", &symbols.resources, "RESOURCE"),
            "prompts": statics("prompts", &symbols.prompts, "PROMPT"),
            "resource_tool": option(program.resource_tool.as_deref().map(literal::string)),
            "discovery": program.discovery.to_string(),
            "redact": redactions(&program.redact),
        },
    });

    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.set_syntax(
        minijinja::syntax::SyntaxConfig::builder()
            .trim_blocks(true)
            .keep_trailing_newline(true)
            .build()?,
    );
    let is_wanted = |folder: &str| has.get(folder) != Some(&Value::Bool(false));
    for (path, text) in TEMPLATES {
        match path.split_once('/') {
            Some(("crate", "src/systems.rs.jinja")) if systems.is_empty() => {}
            Some(("crate", "Cargo.lock.in")) if package.is_member => {}
            Some(("crate", "Cargo.lock.in")) => {
                drop(files.insert("Cargo.lock".to_owned(), lock_file(text, &program.name)))
            }
            Some(("crate", path)) => drop(files.insert(
                path.trim_end_matches(".jinja").replace("dot-", "."),
                environment.render_str(text, Serde(&context))?,
            )),
            Some(("runtime", "mod.rs")) => {
                let is_kept = |line: &&str| {
                    line.strip_prefix("pub mod ")
                        .is_none_or(|name| is_wanted(name.trim_end_matches([';', '\n'])))
                };
                files.insert(
                    "src/runtime/mod.rs".to_owned(),
                    text.split_inclusive('\n').filter(is_kept).collect(),
                );
            }
            Some(("runtime", inner))
                if is_wanted(inner.split(['/', '.']).next().unwrap_or_default()) =>
            {
                drop(files.insert(format!("src/{path}"), (*text).to_owned()))
            }
            Some(("scenario", _)) if is_wanted("scenarios") => {
                drop(files.insert(format!("tests/{path}"), (*text).to_owned()))
            }
            _ => {}
        }
    }
    files.extend(package.scenarios.clone().map(|tests| ("tests/scenarios.rs".to_owned(), tests)));
    Ok(())
}

/// The tested versions, with the crate's own entry where Cargo would sort it.
fn lock_file(template: &str, name: &str) -> String {
    const SEPARATOR: &str = "\n[[package]]\n";
    let renamed = template.replace(PACKAGE_IN_LOCK, &format!("name = \"{name}\""));
    let mut parts: Vec<&str> = renamed.split(SEPARATOR).collect();
    parts[1..].sort_by_key(|package| package.split('"').nth(1));
    parts.join(SEPARATOR)
}

/// Whether a dependency has this name, which the crate then cannot.
pub fn is_dependency(name: &str) -> bool {
    let line = format!("name = \"{}\"\n", name.replace('_', "-"));
    TEMPLATES.iter().any(|(path, text)| {
        *path == "crate/Cargo.lock.in" && text.replace('_', "-").contains(&line)
    })
}

/// Whether the manifest lists this crate already.
pub fn is_direct_dependency(name: &str) -> bool {
    let manifest = TEMPLATES
        .iter()
        .find(|(path, _)| *path == "crate/Cargo.toml.jinja")
        .map_or("", |(_, text)| text);
    let listed = manifest
        .lines()
        .skip_while(|line| *line != "[dependencies]")
        .take_while(|line| !line.is_empty());
    listed
        .filter_map(|line| line.split_once(" = "))
        .any(|(known, _)| known.replace('_', "-") == name.replace('_', "-"))
}
