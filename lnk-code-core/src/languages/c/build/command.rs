//! How the build compiles one file, less all that only says where the output goes.

use std::path::{Path, PathBuf};

use crate::base::path::{extension, file_name, name_matches, normalize};

const HEADERS: &[&str] = &["h", "hh", "hpp", "hxx", "inc", "inl", "def", "ipp", "tcc", "tpp"];
const INPUTS: &[&str] = &["c", "cc", "cpp", "cxx", "o", "a"];

/// Programs that only hand over to the compiler that follows them.
const LAUNCHERS: &[&str] = &["ccache", "sccache", "distcc", "icecc", "buildcache"];

/// Flags that write a file, read one that only a build makes, or change how problems are printed.
#[rustfmt::skip]
const DROPPED: &[&str] = &[
    "--", "-c", "-S", "-E", "-M*", "-Wp,-M*", "-o*", "-save-temps*", "--coverage", "-ftest-coverage", "-fstack-usage",
    "-fcallgraph-info*", "-fdump-*", "-ftime-trace*", "-fsave-optimization-record*", "-gsplit-dwarf", "-flto*",
    "-fdiagnostics-*", "-fcolor-diagnostics", "-fmessage-length*", "-fno-show-column", "-Winvalid-pch", "-fmodules-ts",
    "-fmodule-mapper*", "-fdeps-*",
];
const DROPPED_WITH_VALUE: &[&str] = &["-o", "-MF", "-MT", "-MQ", "-MJ", "--serialize-diagnostics", "-include-pch"];

/// Flags whose value is a path that the compiler reads.
const PATH_FLAGS: &[&str] =
    &["-I", "-isystem", "-iquote", "-idirafter", "-isysroot", "--sysroot", "-include", "-imacros"];

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Command {
    pub(crate) folder: PathBuf,
    /// `None` for flags that were written for clangd itself.
    pub(crate) compiler: Option<String>,
    pub(crate) flags: Vec<String>,
    pub(crate) source: PathBuf,
}

impl Command {
    /// `words` begin with the compiler.
    pub(super) fn parse(folder: PathBuf, words: &[String], source: PathBuf) -> Command {
        let mut words = words.iter().skip_while(|word| LAUNCHERS.contains(&file_name(Path::new(word)))).peekable();
        let compiler = words.next().cloned();
        let mut flags: Vec<String> = Vec::new();
        while let Some(mut word) = words.next() {
            // CMake gives clang a precompiled header as `-Xclang -include-pch -Xclang A -Xclang -include -Xclang B`.
            if word == "-Xclang"
                && let Some(inner) = words.next_if(|next| next.starts_with("-include"))
            {
                word = inner;
                words.next_if(|next| *next == "-Xclang");
            }
            let is_value = flags.last().is_some_and(|last| PATH_FLAGS.contains(&last.as_str()));
            let is_input = INPUTS.contains(&extension(Path::new(word))) || normalize(&folder.join(word)) == source;
            if DROPPED_WITH_VALUE.contains(&word.as_str()) {
                words.next();
            } else if word.starts_with('-') {
                if !DROPPED.iter().any(|pattern| name_matches(pattern, word)) {
                    flags.push(word.clone());
                }
            } else if is_value || !is_input {
                flags.push(word.clone());
            }
        }
        Command { folder, compiler, flags, source }
    }

    /// For a folder that may be a link, from which `..` would lead elsewhere.
    pub(super) fn spell_out_include_paths(&mut self) {
        for flag in &mut self.flags {
            let (name, path) = flag.split_at(flag.find("..").unwrap_or(flag.len()));
            if !path.is_empty() && (name.is_empty() || PATH_FLAGS.contains(&name)) {
                *flag = format!("{name}{}", normalize(&self.folder.join(path)).display());
            }
        }
    }

    /// The same flags, for a file that the build does not compile.
    pub(super) fn lent_to(&self, file: &Path) -> Command {
        let is_cpp = if extension(file) == "h" { self.is_cpp() } else { is_cpp_file(file) };
        let mut flags = self.flags.clone();
        if is_cpp != self.is_cpp() {
            flags.retain(|flag| !flag.starts_with("-std=") && !flag.starts_with("-W"));
        }
        flags.extend(["-x", if is_cpp { "c++" } else { "c" }].map(String::from));
        Command { flags, source: file.to_owned(), ..self.clone() }
    }

    pub(crate) fn is_cpp(&self) -> bool {
        match self.values_of(&["-x"]).last() {
            Some(language) => language.contains("c++"),
            None => is_cpp_file(&self.source) || self.compiler.as_ref().is_some_and(|name| name.contains("++")),
        }
    }

    /// Whether it only precompiles a header, which other commands then include.
    pub(super) fn is_precompiling(&self) -> bool {
        !is_header(&self.source) && self.values_of(&["-x"]).iter().any(|language| language.ends_with("-header"))
    }

    pub(crate) fn has_forced_includes(&self) -> bool {
        !self.values_of(&["-include", "-imacros"]).is_empty()
    }

    /// The folders and files that the flags tell the compiler to read.
    pub(crate) fn paths(&self) -> Vec<PathBuf> {
        self.values_of(PATH_FLAGS).into_iter().map(|path| normalize(&self.folder.join(path))).collect()
    }

    /// A value may follow its flag as the next word, at once, or after `=`.
    fn values_of(&self, names: &[&str]) -> Vec<&str> {
        let mut values = Vec::new();
        let mut flags = self.flags.iter();
        while let Some(flag) = flags.next() {
            match names.iter().find_map(|name| flag.strip_prefix(name)) {
                Some("") => values.extend(flags.next().map(String::as_str)),
                Some(value) => values.push(value.trim_start_matches('=')),
                None => {}
            }
        }
        values
    }
}

pub(crate) fn is_header(file: &Path) -> bool {
    HEADERS.iter().any(|known| known.eq_ignore_ascii_case(extension(file)))
}

pub(crate) fn is_cpp_file(file: &Path) -> bool {
    !matches!(extension(file), "c" | "h")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Command {
        Command::parse("/p/build".into(), &shlex::split(line).unwrap(), "/p/a.c".into())
    }

    #[test]
    fn nothing_that_writes_a_file_is_kept() {
        let command = parse("ccache gcc -DA=a.c -MD -MT a.o -MF a.d -Wp,-MMD,x --coverage -o a.o -c ../a.c -Wall");
        assert_eq!((command.compiler.as_deref(), command.flags.join(" ")), (Some("gcc"), "-DA=a.c -Wall".into()));
    }

    #[test]
    fn a_precompiled_header_gives_way_to_its_source() {
        let command = parse("clang -Xclang -include-pch -Xclang p.pch -Xclang -include -Xclang p.h -c ../a.c");
        assert_eq!(command.flags, ["-include", "p.h"]);
    }

    #[test]
    fn every_way_to_give_a_path_is_read() {
        let paths = parse("cc -I../a -isystem /b --sysroot=/c -include d.c ../a.c").paths();
        assert_eq!(paths, ["/p/a", "/b", "/c", "/p/build/d.c"].map(PathBuf::from));
    }
}
