//! What a Go file says of its package, read without the help of a tool.

use std::ops::Range;

use crate::base::text::is_name_char;

#[derive(Debug, Default)]
pub(super) struct Summary {
    pub(super) head: Head,
    /// Where the package's name is.
    pub(super) package_at: Range<usize>,
    /// Where each path of `head.imports` begins.
    pub(super) imports_at: Vec<usize>,
    pub(super) declares_main: bool,
    /// Where each function with no body begins, unless a directive may give it one.
    pub(super) bodiless_functions: Vec<usize>,
    /// Where the name is of each function that is named as a test, and that `go test` could not call.
    pub(super) malformed_tests: Vec<usize>,
}

/// All that decides which packages are loaded.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Head {
    pub(super) package: String,
    /// What follows `//go:build`, or the older `// +build`.
    pub(super) constraint: Option<String>,
    pub(super) imports: Vec<String>,
    /// The patterns of its `//go:embed` lines.
    pub(super) embeds: Vec<String>,
}

/// A word, a string or a single mark. Comments are left out.
struct Token<'a> {
    at: usize,
    text: &'a str,
}

impl Summary {
    /// `skipped` are the places of the comments and the strings.
    pub(super) fn of(text: &str, skipped: &[Range<usize>]) -> Summary {
        let mut summary = Summary::default();
        let tokens = tokens(text, skipped);
        let comments =
            || skipped.iter().filter_map(|range| Some((range.start, text.get(range.clone())?.strip_prefix("//")?)));
        let has_linked_bodies =
            comments().any(|(_, it)| it.starts_with("go:linkname") || it.starts_with("go:wasmimport"));
        for declaration in declarations(&tokens) {
            match declaration {
                [word, name, ..] if word.text == "package" => {
                    summary.head.package = name.text.to_owned();
                    summary.package_at = name.at..name.at + name.text.len();
                }
                [word, rest @ ..] if word.text == "import" => {
                    let paths = rest.iter().filter(|token| token.text.starts_with(['"', '`']));
                    for path in paths {
                        summary.head.imports.push(path.text.trim_matches(['"', '`']).to_owned());
                        summary.imports_at.push(path.at + 1);
                    }
                }
                [word, name, ..] if word.text == "func" => {
                    summary.declares_main |= name.text == "main";
                    if is_malformed_test(name.text, &declaration[2..]) {
                        summary.malformed_tests.push(name.at);
                    }
                    if !has_body(declaration) && !has_linked_bodies {
                        summary.bodiless_functions.push(name.at);
                    }
                }
                _ => {}
            }
        }
        for (at, comment) in comments() {
            if let Some(patterns) = comment.strip_prefix("go:embed ") {
                summary.head.embeds.extend(shlex::split(patterns.trim()).unwrap_or_default());
            } else if let Some(constraint) =
                comment.strip_prefix("go:build ").or(comment.trim().strip_prefix("+build "))
                && at < summary.package_at.start
            {
                summary.head.constraint.get_or_insert_with(|| constraint.trim().to_owned());
            }
        }
        summary
    }

    pub(super) fn uses_cgo(&self) -> bool {
        self.head.imports.iter().any(|import| import == "C")
    }
}

fn tokens<'a>(text: &'a str, skipped: &[Range<usize>]) -> Vec<Token<'a>> {
    let (mut tokens, mut skipped, mut at) = (Vec::new(), skipped.iter().peekable(), 0);
    while let Some(rest) = text.get(at..)
        && let Some(first) = rest.chars().next()
    {
        let length = match skipped.next_if(|range| range.start <= at) {
            Some(range) => range.end.saturating_sub(at),
            None if is_name_char(first) => rest.find(|c| !is_name_char(c)).unwrap_or(rest.len()),
            None => first.len_utf8(),
        };
        let token = rest.get(..length).unwrap_or(rest);
        if !token.starts_with("//") && !token.starts_with("/*") && !matches!(token, "" | " " | "\t" | "\r") {
            tokens.push(Token { at, text: token });
        }
        at += token.len();
    }
    tokens
}

/// Splits at the line ends and semicolons that lie outside all brackets.
fn declarations<'a>(tokens: &'a [Token<'a>]) -> impl Iterator<Item = &'a [Token<'a>]> {
    let mut depth = 0;
    tokens.split(move |token| {
        depth += nesting(token);
        depth == 0 && matches!(token.text, "\n" | ";")
    })
}

/// A result's type may have braces too.
fn has_body(function: &[Token<'_>]) -> bool {
    let mut depth = 0;
    function.windows(2).any(|pair| {
        depth += nesting(&pair[0]);
        depth == 0 && pair[1].text == "{" && !matches!(pair[0].text, "struct" | "interface")
    })
}

/// `rest` is what follows the name. The go command goes by this same spelling, and does not resolve the type.
fn is_malformed_test(name: &str, rest: &[Token<'_>]) -> bool {
    let is_named = |prefix: &str| name.strip_prefix(prefix).is_some_and(|rest| !rest.starts_with(char::is_lowercase));
    let Some((_, wanted)) = [("Test", "T"), ("Benchmark", "B"), ("Fuzz", "F")].into_iter().find(|it| is_named(it.0))
    else {
        return false;
    };
    let words = rest.iter().map(|token| token.text).take_while(|word| *word != "{");
    let words: Vec<&str> = words.filter(|word| *word != "\n").collect();
    let parameter = match &words[..] {
        ["(", parameter @ .., ")", "(", ")"] | ["(", parameter @ .., ")"] => parameter,
        _ => return true,
    };
    let parameter = parameter.strip_suffix(&[","]).unwrap_or(parameter);
    match parameter {
        ["*", written] | [_, "*", written] | ["*", _, ".", written] | [_, "*", _, ".", written] => {
            *written != wanted && (name, *written) != ("TestMain", "M")
        }
        _ => true,
    }
}

fn nesting(token: &Token<'_>) -> i64 {
    match token.text {
        "(" | "[" | "{" => 1,
        ")" | "]" | "}" => -1,
        _ => 0,
    }
}
