//! Routes as they are written, in whichever notation.

use crate::config::Setting;
use crate::context::Context;
use crate::ir::Origin;
use crate::simple::{Expression, Store};
use crate::source::{Span, Spanned};
use crate::sql::Template;

pub struct Route {
    pub id: Option<String>,
    pub description: Option<String>,
    pub from: Endpoint,
    pub steps: Vec<Step>,
}

pub struct Endpoint {
    pub scheme: Spanned,
    pub path: Spanned,
    pub options: Vec<Setting>,
}

pub struct Step {
    pub span: Span,
    pub kind: StepKind,
}

pub enum StepKind {
    /// `to: direct:NAME`.
    Call(Spanned),
    Sql(Box<Sql>),
    /// The first branch whose condition holds, else `otherwise`. A `filter` is one of these too.
    Choice {
        branches: Vec<Branch>,
        otherwise: Vec<Step>,
    },
    /// With no expression, its error has been reported.
    Set(Target, Option<Expression>),
    Remove {
        store: Store,
        pattern: String,
        except: Vec<String>,
    },
    Marshal,
    Unmarshal,
    Log {
        level: &'static str,
        message: Expression,
    },
    Elicit,
    Approve,
    Deny,
    Throw(Expression),
    Stop,
    /// A step whose error has been reported. It could have set anything.
    Broken,
}

pub struct Branch {
    /// `None` if its error has been reported.
    pub condition: Option<Expression>,
    pub steps: Vec<Step>,
}

#[derive(Clone)]
pub enum Target {
    Body,
    Named(Store, Spanned),
}

pub struct Sql {
    pub template: Template,
    pub data_source: Option<Spanned>,
    pub select_one: bool,
    /// Where its rows go. Nowhere, with `noop`.
    pub target: Option<Target>,
}

impl Route {
    pub fn id(&self) -> &str {
        self.id.as_deref().unwrap_or(&self.from.path)
    }

    pub fn origin(&self, cx: &Context) -> Origin {
        let span = self.from.path.span;
        Origin {
            span,
            file: cx.sources.file(span.file).name(),
            item: format!("route `{}`", self.id()),
        }
    }
}
