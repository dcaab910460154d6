//! A handler's statements. Every local is set once.

use std::rc::Rc;

use super::{Effects, Expr, Query, Type};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct LocalId(pub usize);

pub struct Local {
    /// A name for it, which need not be unique.
    pub hint: String,
    pub ty: Type,
}

#[derive(Default)]
pub struct Function {
    pub locals: Vec<Local>,
    /// A shared route's parameters.
    pub inputs: Vec<LocalId>,
    /// The names of what a shared route's body yields.
    pub outputs: Vec<String>,
    pub body: Block,
    pub effects: Effects,
}

#[derive(Default)]
pub struct Block {
    pub statements: Vec<Statement>,
    /// What it gives to whatever holds it, unless it never reaches its end.
    pub yields: Vec<Expr>,
    pub diverges: bool,
}

/// Runs `action` and puts what it gives into `results`. One that nothing reads is `None`.
pub struct Statement {
    pub results: Vec<Option<LocalId>>,
    pub action: Action,
}

pub enum Action {
    Evaluate(Expr),
    Query {
        query: Rc<Query>,
        parameters: Vec<Expr>,
    },
    /// Calls a shared route, by its index.
    Call {
        route: usize,
        inputs: Vec<Expr>,
    },
    If {
        test: Expr,
        then: Block,
        otherwise: Block,
    },
    /// Runs `then`, with the value in `present`, unless it is null.
    IfPresent {
        value: Expr,
        present: LocalId,
        then: Block,
        otherwise: Block,
    },
    /// Gives the value unless it is null. `otherwise` diverges.
    Unwrap {
        value: Expr,
        otherwise: Block,
    },
    Log {
        level: &'static str,
        message: Expr,
    },
    /// Gives the user's action and answer.
    Elicit {
        message: Expr,
        schema: Expr,
    },
    /// Approves a waiting call or, with a reason, denies it.
    Decide {
        handle: Expr,
        by: Expr,
        reason: Option<Expr>,
    },
    /// Ends the whole call with a result.
    Reply {
        body: Expr,
        is_error: Expr,
    },
    /// Ends the whole call with an exception.
    Fail(Expr),
}

impl Action {
    /// The expressions that it evaluates itself, outside its blocks.
    pub fn operands(&self) -> Vec<&Expr> {
        match self {
            Self::Evaluate(value)
            | Self::If { test: value, .. }
            | Self::IfPresent { value, .. }
            | Self::Unwrap { value, .. }
            | Self::Log { message: value, .. }
            | Self::Fail(value) => vec![value],
            Self::Query { parameters: values, .. } | Self::Call { inputs: values, .. } => {
                values.iter().collect()
            }
            Self::Elicit { message, schema } => vec![message, schema],
            Self::Decide { handle, by, reason } => [handle, by].into_iter().chain(reason).collect(),
            Self::Reply { body, is_error } => vec![body, is_error],
        }
    }

    pub fn blocks(&self) -> Vec<&Block> {
        match self {
            Self::If { then, otherwise, .. } | Self::IfPresent { then, otherwise, .. } => {
                vec![then, otherwise]
            }
            Self::Unwrap { otherwise, .. } => vec![otherwise],
            _ => Vec::new(),
        }
    }
}

impl Block {
    /// Calls `visitor` on every statement, in the order in which they are printed.
    pub fn visit<'a>(&'a self, visitor: &mut impl FnMut(&'a Statement)) {
        for statement in &self.statements {
            visitor(statement);
            statement.action.blocks().into_iter().for_each(|block| block.visit(visitor));
        }
    }
}
