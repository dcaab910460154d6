//! The part of a contract that clients do not see: what handlers do, and where requests go.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::{Facts, facts, short_digest};
use crate::ir::request::{Api, Credential, Request, Security};
use crate::ir::{Action, Function, Handler, Program, Type};

/// The facts that are digests, and so mean nothing to a reader.
pub const DIGESTS: [&str; 2] = ["steps", "text"];
/// Those of which only the items that come and go are worth telling.
pub const LISTS: [&str; 2] = ["columns", "migrations"];

/// A digest of the code of each, in the program's order.
pub struct Steps<'a> {
    pub tools: Vec<&'a str>,
    pub resources: Vec<&'a str>,
    pub prompts: Vec<&'a str>,
    pub routes: Vec<&'a str>,
}

pub fn workings(program: &Program, steps: &Steps) -> BTreeMap<String, Facts> {
    let mut all = BTreeMap::new();
    for (tool, digest) in program.tools.iter().zip(&steps.tools) {
        let mut own = match &tool.handler {
            Handler::Route(function) => route(function, digest),
            Handler::Request(request) => operation(request),
        };
        own.extend(facts([
            ("approvalEndpoint", called(program, &tool.guards.approval_endpoint)),
            ("endpoint for parked calls", called(program, &tool.guards.parked_endpoint)),
        ]));
        all.insert(tool.listing.name.clone(), own);
    }
    for (resource, digest) in program.resources.iter().zip(&steps.resources) {
        all.insert(format!("resource {}", resource.uri), route(&resource.handler, digest));
    }
    for (prompt, digest) in program.prompts.iter().zip(&steps.prompts) {
        all.insert(format!("prompt {}", prompt.listing.name), route(&prompt.handler, digest));
    }
    for (shared, digest) in program.routes.iter().zip(&steps.routes) {
        all.insert(format!("direct:{}", shared.name), route(&shared.function, digest));
    }
    all.extend(program.apis.iter().map(|each| (format!("API {}", each.name), api(each))));
    for database in &program.databases {
        let names = database.migrations.iter().map(|migration| migration.name.as_str());
        all.insert(
            format!("database {}", database.name),
            facts([("migrations", Value::from_iter(names))]),
        );
        for migration in &database.migrations {
            let name = format!("migration {} of {}", migration.name, database.name);
            all.insert(name, facts([("text", short_digest(&json!(migration.sql)))]));
        }
    }
    all
}

fn route(function: &Function, digest: &str) -> Facts {
    let mut columns = BTreeSet::new();
    function.body.visit(&mut |statement| {
        if let Action::Query { query, .. } = &statement.action
            && let Type::List(row) | Type::Optional(row) = &query.ty
            && let Type::Row(row) = &**row
        {
            columns.extend(row.columns.iter().map(|column| column.name.clone()));
        }
    });
    facts([("steps", json!(digest[..12])), ("columns", json!(columns))])
}

/// The shared route that an endpoint stands for.
fn called(program: &Program, endpoint: &Option<Function>) -> Value {
    let mut names = Vec::new();
    for function in endpoint.iter() {
        function.body.visit(&mut |statement| {
            if let Action::Call { route, .. } = statement.action {
                names.push(format!("direct:{}", program.routes[route].name));
            }
        });
    }
    json!(names)
}

fn operation(request: &Request) -> Facts {
    facts([
        ("request", json!(format!("{} {}", request.method, request.path))),
        ("server", json!(request.server)),
        ("security", json!(request.security.as_ref().map(security))),
    ])
}

fn api(api: &Api) -> Facts {
    let variables = api.variables.iter().map(|(name, default)| format!("{name}={default}"));
    let credentials = api.schemes.iter().map(|(name, credential)| match credential {
        Credential::Header(place) => format!("{name} in the header {place}"),
        Credential::Query(place) => format!("{name} in the query as {place}"),
        Credential::Cookie(place) => format!("{name} in the cookie {place}"),
        Credential::Basic => format!("{name} as basic"),
        Credential::Bearer => format!("{name} as a bearer token"),
        Credential::OAuth(url) => format!("{name} from {url}"),
    });
    facts([
        ("server", json!(api.server)),
        ("server variables", Value::from_iter(variables)),
        ("credentials", Value::from_iter(credentials)),
        ("security", json!(security(&api.security))),
    ])
}

fn security(alternatives: &Security) -> String {
    let alternatives = alternatives.iter().filter(|needed| !needed.is_empty()).map(|needed| {
        let schemes = needed.iter().map(|(scheme, scopes)| format!("{scheme} {scopes}"));
        Vec::from_iter(schemes.map(|scheme| scheme.trim_end().to_owned())).join(" and ")
    });
    Vec::from_iter(alternatives).join(" or ")
}
