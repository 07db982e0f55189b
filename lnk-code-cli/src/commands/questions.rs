//! The terminal command of each tool.

use std::process::ExitCode;

use lnk_code_core::Severity;

use super::flags::with_workspace_flags;
use crate::failure::Failure;
use crate::terminal::{self, addresses};
use crate::tools::{self, Arguments};

/// Declares the command of a tool.
macro_rules! question {
    ($(#[$($attribute:tt)*])* $name:ident { $($fields:tt)* }) => {
        with_workspace_flags! {
            $(#[$($attribute)*])*
            $name {
                $($fields)*
                /// print the answer as JSON
                #[argh(switch)]
                json: bool,
            }
            /// how long to wait (default: 10m)
            timeout
        }

        impl $name {
            fn ask(&self, tool: &tools::Tool, arguments: Arguments) -> Result<ExitCode, Failure> {
                terminal::ask(tool, arguments, self.flags(), self.json)
            }
        }
    };
}

/// Declares a command that takes a target.
macro_rules! question_about_target {
    ($(#[$($attribute:tt)*])* $name:ident { $($fields:tt)* }) => {
        question! {
            $(#[$($attribute)*])*
            $name {
                /// path:line:column, or a name, bare or qualified
                #[argh(positional)]
                target: String,
                $($fields)*
                /// for a name: a file that declares or uses it, as path or path:line
                #[argh(option, long = "in", arg_name = "file")]
                within: Option<String>,
            }
        }

        impl $name {
            fn target(&self) -> Result<Arguments, Failure> {
                addresses::target(&self.target, self.within.as_deref())
            }
        }
    };
}

/// Declares a command that lists the places of a target.
macro_rules! question_for_places {
    ($(#[$($attribute:tt)*])* $name:ident asks $tool:ident) => {
        question_about_target! {
            $(#[$($attribute)*])*
            $name {
                /// how many source lines to show on each side
                #[argh(option, arg_name = "lines")]
                context: Option<u32>,
                /// how many places to skip
                #[argh(option, arg_name = "count")]
                offset: Option<u32>,
            }
        }

        impl $name {
            pub(super) fn run(&self) -> Result<ExitCode, Failure> {
                self.ask(&tools::$tool, Arguments { context: self.context, offset: self.offset, ..self.target()? })
            }
        }
    };
}

question! {
    /// Show the problems in a file, a folder, or the whole project.
    #[argh(
        name = "diagnostics",
        example = "{command_name}\n{command_name} src/lib.rs --severity error\n{command_name} --exclude tests/fixtures --json",
        error_code(1, "errors were found"),
        error_code(2, "the command failed, or found no error but could not check everything")
    )]
    Diagnostics {
        /// a file or a folder (default: everything)
        #[argh(positional)]
        path: Option<String>,
        /// the least to show: error, warning (the default), information or hint
        #[argh(option, arg_name = "least")]
        severity: Option<Severity>,
        /// how many problems to skip
        #[argh(option, arg_name = "count")]
        offset: Option<u32>,
    }
}

impl Diagnostics {
    pub(super) fn run(&self) -> Result<ExitCode, Failure> {
        let (file_path, severity, offset) = (self.path.clone(), self.severity, self.offset);
        self.ask(&tools::DIAGNOSTICS, Arguments { file_path, severity, offset, ..Arguments::default() })
    }
}

question_for_places! {
    /// Show where a symbol is defined.
    #[argh(name = "definition", example = "{command_name} Parser::new\n{command_name} src/main.rs:12:9 --context 5")]
    Definition asks DEFINITION
}

question_for_places! {
    /// Show where a symbol is used.
    #[argh(name = "references", example = "{command_name} Cart.Total\n{command_name} count --in src/main.rs:12")]
    References asks REFERENCES
}

question_for_places! {
    /// Show what implements an interface, a trait or one of their methods.
    #[argh(name = "implementations", example = "{command_name} Shape\n{command_name} Shape::area")]
    Implementations asks IMPLEMENTATIONS
}

question_about_target! {
    /// Show where a function is called.
    #[argh(name = "callers", example = "{command_name} parse --depth 3")]
    Callers {
        /// how many calls deep to look (default: 1)
        #[argh(option, arg_name = "calls")]
        depth: Option<u32>,
        /// how many source lines to show on each side
        #[argh(option, arg_name = "lines")]
        context: Option<u32>,
        /// how many places to skip
        #[argh(option, arg_name = "count")]
        offset: Option<u32>,
    }
}

impl Callers {
    pub(super) fn run(&self) -> Result<ExitCode, Failure> {
        let (depth, context, offset) = (self.depth, self.context, self.offset);
        self.ask(&tools::CALLERS, Arguments { depth, context, offset, ..self.target()? })
    }
}

question! {
    /// Search the project's declarations, or outline one file.
    #[argh(name = "symbols", example = "{command_name} parse\n{command_name} --in src/lib.rs")]
    Symbols {
        /// a part of the name
        #[argh(positional)]
        query: Option<String>,
        /// a file or folder to search; with no query, a file to outline
        #[argh(option, long = "in", arg_name = "path")]
        within: Option<String>,
        /// how many symbols to skip
        #[argh(option, arg_name = "count")]
        offset: Option<u32>,
    }
}

impl Symbols {
    pub(super) fn run(&self) -> Result<ExitCode, Failure> {
        let (query, file_path, offset) = (self.query.clone(), self.within.clone(), self.offset);
        if query.is_none() && file_path.is_none() {
            return Err(Failure::new("give a part of a name to search for, or --in and a file to outline"));
        }
        self.ask(&tools::SYMBOLS, Arguments { query, file_path, offset, ..Arguments::default() })
    }
}

question_about_target! {
    /// Show a symbol's signature and docs.
    #[argh(name = "hover", example = "{command_name} Parser::new\n{command_name} from_str --in src/main.rs:12")]
    Hover {}
}

impl Hover {
    pub(super) fn run(&self) -> Result<ExitCode, Failure> {
        self.ask(&tools::HOVER, self.target()?)
    }
}

question_about_target! {
    /// Print the diff that renames a symbol. Nothing is written.
    #[argh(name = "rename", example = "{command_name} Cart.total sum > rename.diff && git apply rename.diff")]
    Rename {
        /// the new name, unqualified
        #[argh(positional)]
        new_name: String,
    }
}

impl Rename {
    pub(super) fn run(&self) -> Result<ExitCode, Failure> {
        self.ask(&tools::RENAME, Arguments { new_name: Some(self.new_name.clone()), ..self.target()? })
    }
}

question! {
    /// Print the server's quick fixes for a line, as diffs. Nothing is written.
    #[argh(name = "fixes", example = "{command_name} src/main.rs:12")]
    Fixes {
        /// path:line
        #[argh(positional)]
        place: String,
        /// how many fixes to skip
        #[argh(option, arg_name = "count")]
        offset: Option<u32>,
    }
}

impl Fixes {
    pub(super) fn run(&self) -> Result<ExitCode, Failure> {
        self.ask(&tools::FIXES, Arguments { offset: self.offset, ..addresses::line(&self.place)? })
    }
}
