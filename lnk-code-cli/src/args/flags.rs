//! The flags that several commands share.

use std::time::Duration;

use lnk_code_core::Options;

/// Declares argh subcommands that end in the shared flags, since argh cannot include one struct's fields in another.
///
/// Each gets the flags of a workspace, and `settings()` to read them. One that is marked `with json` is a tool's
/// command: it also gets `--json` and `--format`, and `query()` to make its `Command`.
macro_rules! with_shared_flags {
    (
        timeout_help = $timeout_help:literal;
        $(
            $(#[$($attribute:tt)*])*
            struct $name:ident $(with $json:ident)? { $($fields:tt)* }
        )*
    ) => {$(
        #[derive(argh::FromArgs)]
        $(#[$($attribute)*])*
        #[argh(subcommand, help_triggers("-h", "--help"))]
        pub(super) struct $name {
            $($fields)*
            $(
                /// print the answer as JSON
                #[argh(switch)]
                $json: bool,
                /// text (the default) or json; for diagnostics also sarif, github or gitlab
                #[argh(option, arg_name = "name")]
                format: Option<crate::render::Format>,
            )?
            /// the project's folder, to which paths are relative (default: the working folder)
            #[argh(option, arg_name = "folder", default = "\".\".into()")]
            files: std::path::PathBuf,
            #[doc = $timeout_help]
            #[argh(option, arg_name = "time", from_str_fn(crate::args::flags::parse_timeout))]
            timeout: Option<std::time::Duration>,
            /// a path to leave out, written as in .gitignore; may be repeated
            #[argh(option, arg_name = "pattern")]
            exclude: Vec<String>,
            /// auto (the default), bubblewrap, landlock or none
            #[argh(option, arg_name = "name")]
            sandbox: Option<lnk_code_core::Sandbox>,
            /// your configuration (default: ~/.config/lnk-code/config.toml)
            #[argh(option, arg_name = "file")]
            config: Option<std::path::PathBuf>,
            /// run the servers in this process, and start no background service
            #[argh(switch)]
            no_service: bool,
            /// mark the problems that are new since the earlier commands that gave this name
            #[argh(option, arg_name = "name")]
            session: Option<String>,
        }

        impl $name {
            fn settings(&self) -> crate::service::Settings {
                crate::service::Settings {
                    root: self.files.clone(),
                    config_file: self.config.clone(),
                    sandbox: self.sandbox.clone(),
                    timeout: self.timeout,
                    exclude: self.exclude.clone(),
                    no_service: self.no_service,
                    session: self.session.clone(),
                }
            }

            $(
                fn query(&self, request: crate::protocol::Request) -> crate::args::Command {
                    let default = if self.$json { crate::render::Format::Json } else { crate::render::Format::Text };
                    let format = self.format.unwrap_or(default);
                    crate::args::Command::Query { request, settings: self.settings(), format }
                }
            )?
        }
    )*};
}

pub(super) use with_shared_flags;

pub(super) fn parse_timeout(text: &str) -> Result<Duration, String> {
    Options::parse_deadline(text).map_err(|error| error.to_string())
}
