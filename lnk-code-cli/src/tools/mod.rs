//! The tool table: what each tool is called, what it takes, and which question it asks.

mod arguments;

use lnk_code_core::{Options, Scope, Workspace};
use serde_json::{Map, Value, json};

pub(crate) use self::arguments::Arguments;
use self::arguments::Parameter::{self, *};
use crate::failure::Failure;
use crate::reply::{Found, Reply};

pub(crate) struct Tool {
    pub(crate) name: &'static str,
    description: &'static str,
    takes_target: bool,
    required: &'static [Parameter],
    optional: &'static [Parameter],
    question: fn(&Workspace, &Arguments, &Options) -> Result<Reply, Failure>,
}

pub(crate) const ALL: [&Tool; 9] =
    [&DIAGNOSTICS, &DEFINITION, &REFERENCES, &IMPLEMENTATIONS, &CALLERS, &SYMBOLS, &HOVER, &RENAME, &FIXES];

pub(crate) const DIAGNOSTICS: Tool = Tool {
    name: "diagnostics",
    description: "Compiler errors and warnings in the files as they are on disk now. Call it after editing. With no \
                  file_path it checks the whole project, so it finds callers that an edit broke; file_path narrows it \
                  to a file or folder. New problems come first.",
    takes_target: false,
    required: &[],
    optional: &[FilePath, Severity, Offset],
    question: |workspace, arguments, options| {
        let (scope, least) = (arguments.file_path.clone(), arguments.severity);
        let answer = workspace.diagnostics(&arguments.scope(), options)?;
        Ok(Reply::new(answer, |problems| Found::Diagnostics { problems, scope, least }))
    },
};

pub(crate) const DEFINITION: Tool = Tool {
    name: "definition",
    description: "Where a symbol is defined.",
    takes_target: true,
    required: &[],
    optional: &[Context, Offset],
    question: |workspace, arguments, options| {
        Ok(Reply::places(workspace.definition(&arguments.target()?, options)?, "definition"))
    },
};

pub(crate) const REFERENCES: Tool = Tool {
    name: "references",
    description: "Every use of a symbol, with its declaration.",
    takes_target: true,
    required: &[],
    optional: &[Context, Offset],
    question: |workspace, arguments, options| {
        Ok(Reply::places(workspace.references(&arguments.target()?, options)?, "references"))
    },
};

pub(crate) const IMPLEMENTATIONS: Tool = Tool {
    name: "implementations",
    description: "What implements an interface, a trait or one of their methods.",
    takes_target: true,
    required: &[],
    optional: &[Context, Offset],
    question: |workspace, arguments, options| {
        Ok(Reply::places(workspace.implementations(&arguments.target()?, options)?, "implementations"))
    },
};

pub(crate) const CALLERS: Tool = Tool {
    name: "callers",
    description: "Where a function is called, and by whom.",
    takes_target: true,
    required: &[],
    optional: &[Depth, Context, Offset],
    question: |workspace, arguments, options| {
        Ok(Reply::places(workspace.callers(&arguments.target()?, options)?, "callers"))
    },
};

pub(crate) const SYMBOLS: Tool = Tool {
    name: "symbols",
    description: "Declarations whose names hold query, in the project or under file_path. With file_path alone: that \
                  file's outline.",
    takes_target: false,
    required: &[],
    optional: &[Query, FilePath, Offset],
    question: |workspace, arguments, options| {
        let answer = match (&arguments.query, &arguments.file_path) {
            (Some(query), _) => workspace.symbols(query, &arguments.scope(), options)?,
            (None, Some(file)) => workspace.outline(file, options)?,
            (None, None) => return Err(Failure::new("send query to search the project, or file_path for an outline")),
        };
        Ok(Reply::new(answer, Found::Symbols))
    },
};

pub(crate) const HOVER: Tool = Tool {
    name: "hover",
    description: "A symbol's signature and docs, for dependencies too.",
    takes_target: true,
    required: &[],
    optional: &[],
    question: |workspace, arguments, options| {
        Ok(Reply::new(workspace.hover(&arguments.target()?, options)?, Found::Hover))
    },
};

pub(crate) const RENAME: Tool = Tool {
    name: "rename",
    description: "The diff that renames a symbol everywhere, for `git apply`. It writes nothing.",
    takes_target: true,
    required: &[NewName],
    optional: &[],
    question: |workspace, arguments, options| {
        let new_name = arguments.new_name.as_deref().unwrap_or_default();
        Ok(Reply::new(workspace.rename(&arguments.target()?, new_name, options)?, Found::Patch))
    },
};

pub(crate) const FIXES: Tool = Tool {
    name: "fixes",
    description: "The quick fixes for the problems on a line, as diffs for `git apply`. It writes nothing.",
    takes_target: false,
    required: &[FilePath, Line],
    optional: &[Offset],
    question: |workspace, arguments, options| {
        let (file, line) = (arguments.file_path.as_deref().unwrap_or_default(), arguments.line.unwrap_or_default());
        Ok(Reply::new(workspace.fixes(file, line, options)?, Found::Fixes))
    },
};

/// Said in each description, since a client may show the model one tool alone.
const TARGET_HELP: &str =
    "Send symbol, with file_path and line to narrow it; or file_path, line and character, counted from 1.";

impl Tool {
    pub(crate) fn named(name: &str) -> Option<&'static Tool> {
        ALL.into_iter().find(|tool| tool.name == name)
    }

    pub(crate) fn ask(&self, workspace: &Workspace, arguments: &Arguments, options: Options) -> Result<Reply, Failure> {
        (self.question)(workspace, arguments, &arguments.applied_to(options))
    }

    /// Its entry in `tools/list`.
    pub(crate) fn listing(&self) -> Value {
        let properties: Map<_, _> = self.parameters().map(|each| (each.name().to_owned(), each.schema())).collect();
        let mut schema = json!({"type": "object", "properties": properties});
        if !self.required.is_empty() {
            schema["required"] = self.required.iter().map(|each| each.name()).collect();
        }
        let description =
            if self.takes_target { format!("{} {TARGET_HELP}", self.description) } else { self.description.to_owned() };
        let annotations = json!({"readOnlyHint": true, "openWorldHint": false});
        json!({"name": self.name, "description": description, "inputSchema": schema, "annotations": annotations})
    }

    fn parameters(&self) -> impl Iterator<Item = Parameter> {
        let target: &[Parameter] = if self.takes_target { &[Symbol, FilePath, Line, Character] } else { &[] };
        target.iter().chain(self.required).chain(self.optional).copied()
    }
}

impl Arguments {
    fn scope(&self) -> Scope {
        self.file_path.as_ref().map_or_else(Scope::all, Scope::path)
    }
}
