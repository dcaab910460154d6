//! Templates that build part of a URL. Each value is encoded for where it stands.

use super::Expression;
use super::check::{Scope, concat};
use super::syntax::Node;
use crate::config::check_no_secret;
use crate::context::Context;
use crate::diagnostic::Result;
use crate::ir::{Expr, Type};
use crate::source::Span;

impl Expression {
    /// A path, which may go on into a query, or just a query.
    pub fn url(&self, cx: &Context, scope: &mut dyn Scope, mut in_query: bool) -> Result<Expr> {
        let mut checker = self.checker(cx, scope);
        let nodes = if let Node::Template(parts) = &self.node {
            parts.as_slice()
        } else {
            std::slice::from_ref(&self.node)
        };
        let mut parts = Vec::new();
        let mut follows_equals = false;
        for node in nodes {
            let value = checker.value(node)?;
            let escaped = |value| Expr::apply("escape_url", Type::Text.optional(), vec![value]);
            parts.push(match node {
                Node::Text(text) => {
                    in_query |= text.contains('?');
                    follows_equals = text.rfind('=') > text.rfind('&');
                    for (name, value) in text
                        .split(['?', '&'])
                        .filter_map(|pair| pair.split_once('='))
                        .filter(|_| in_query)
                    {
                        check_no_secret(name, value, Span { end: self.span.start, ..self.span })?;
                    }
                    value
                }
                // A setting may be several segments or parameters, unless it stands as one's value.
                Node::Setting(_) if !(in_query && follows_equals) => value,
                _ if matches!(value.ty, Type::Int | Type::Bool) => value,
                _ if in_query => escaped(value),
                _ => Expr::try_apply("path_segment", Type::Text, vec![value]),
            });
        }
        Ok(concat(parts))
    }
}
