//! The flags of every command that opens a workspace from the user's configuration.

/// Declares such a command, since argh has no way to include fields. `timeout` is the help for that flag.
macro_rules! with_workspace_flags {
    ($(#[$($attribute:tt)*])* $name:ident { $($fields:tt)* } $(#[$($timeout:tt)*])* timeout) => {
        #[derive(argh::FromArgs)]
        $(#[$($attribute)*])*
        #[argh(subcommand, help_triggers("-h", "--help"))]
        pub(crate) struct $name {
            $($fields)*
            /// the project's folder, to which paths are relative (default: the working folder)
            #[argh(option, arg_name = "folder")]
            files: Option<std::path::PathBuf>,
            $(#[$($timeout)*])*
            #[argh(option, arg_name = "time", from_str_fn(crate::arguments::duration))]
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
        }

        impl $name {
            fn flags(&self) -> crate::setup::Flags {
                let (files, sandbox, exclude) = (self.files.clone(), self.sandbox.clone(), self.exclude.clone());
                crate::setup::Flags { files, config: self.config.clone(), sandbox, timeout: self.timeout, exclude }
            }
        }
    };
}

pub(super) use with_workspace_flags;
