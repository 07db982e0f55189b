//! The condition of a `#[cfg]`, and the features that would make it hold.

use std::collections::BTreeSet;

use proc_macro2::{TokenStream, TokenTree};

/// The search for features tries every combination of this many.
const MAX_FEATURES: usize = 10;
const MAX_DEPTH: usize = 32;

/// The options that are on in one build, each written `name` or `name=value`.
pub(super) type Options = BTreeSet<String>;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Cfg {
    Option(String),
    Not(Box<Cfg>),
    All(Vec<Cfg>),
    Any(Vec<Cfg>),
}

/// The features to turn on and off.
#[derive(Debug, Default, PartialEq)]
pub(super) struct Switches {
    pub(super) on: Vec<String>,
    pub(super) off: Vec<String>,
}

impl Cfg {
    pub(super) const ALWAYS: Cfg = Cfg::All(Vec::new());

    pub(super) fn feature(name: &str) -> Cfg {
        Cfg::Option(feature_option(name))
    }

    /// `None` for anything else than a condition, such as one with a macro's variable in it.
    pub(super) fn parse(tokens: &[TokenTree]) -> Option<Cfg> {
        Cfg::parse_nested(tokens, 0)
    }

    fn parse_nested(tokens: &[TokenTree], depth: usize) -> Option<Cfg> {
        match tokens {
            [TokenTree::Ident(name)] if name == "true" => Some(Cfg::ALWAYS),
            [TokenTree::Ident(name)] => Some(Cfg::Option(name.to_string())),
            [TokenTree::Ident(name), TokenTree::Punct(_), TokenTree::Literal(value)] => {
                Some(Cfg::Option(option(&format!("{name}={value}"))))
            }
            [TokenTree::Ident(operator), TokenTree::Group(operands)] if depth < MAX_DEPTH => {
                let operands = arguments(operands.stream());
                let operands = operands.iter().map(|operand| Cfg::parse_nested(operand, depth + 1));
                let operands = operands.collect::<Option<Vec<Cfg>>>()?;
                match operator.to_string().as_str() {
                    "all" => Some(Cfg::All(operands)),
                    "any" => Some(Cfg::Any(operands)),
                    "not" => Some(Cfg::Not(Box::new(Cfg::All(operands)))),
                    _ => None,
                }
            }
            _ => None,
        }
    }

    pub(super) fn and(&self, other: Cfg) -> Cfg {
        match self {
            Cfg::All(parts) => Cfg::All(parts.iter().cloned().chain([other]).collect()),
            _ => Cfg::All(vec![self.clone(), other]),
        }
    }

    pub(super) fn holds(&self, options: &Options) -> bool {
        match self {
            Cfg::Option(option) => options.contains(option),
            Cfg::Not(inner) => !inner.holds(options),
            Cfg::All(parts) => parts.iter().all(|part| part.holds(options)),
            Cfg::Any(parts) => parts.iter().any(|part| part.holds(options)),
        }
    }

    /// Whether it holds with these options, in a build of the tests or in a plain one.
    pub(super) fn holds_with_or_without_tests(&self, options: &Options) -> bool {
        let mut flipped = options.clone();
        if !flipped.remove("test") {
            flipped.insert("test".to_owned());
        }
        self.holds(options) || self.holds(&flipped)
    }

    /// The least change of features that makes it hold. `None` if it takes more than features, as another platform does.
    pub(super) fn switches(&self, options: &Options, is_declared: impl Fn(&str) -> bool) -> Option<Switches> {
        let mut features = BTreeSet::new();
        self.add_features(&mut features);
        let features: Vec<&str> = features.into_iter().filter(|name| is_declared(name)).take(MAX_FEATURES).collect();
        let mut solutions = Vec::new();
        for flipped in 0..1_u32 << features.len() {
            let (mut options, mut switches) = (options.clone(), Switches::default());
            for (_, &feature) in features.iter().enumerate().filter(|(index, _)| flipped & (1 << index) != 0) {
                if options.remove(&feature_option(feature)) {
                    switches.off.push(feature.to_owned());
                } else {
                    options.insert(feature_option(feature));
                    switches.on.push(feature.to_owned());
                }
            }
            if self.holds_with_or_without_tests(&options) {
                solutions.push(switches);
            }
        }
        solutions.into_iter().min_by_key(|switches| (switches.off.len(), switches.on.len()))
    }

    /// Adds the features that it names.
    pub(super) fn add_features<'a>(&'a self, features: &mut BTreeSet<&'a str>) {
        match self {
            Cfg::Option(option) => features.extend(feature_of(option)),
            Cfg::Not(inner) => inner.add_features(features),
            Cfg::All(parts) | Cfg::Any(parts) => {
                for part in parts {
                    part.add_features(features);
                }
            }
        }
    }
}

/// Reads an option as rustc writes it, such as `target_os="linux"`.
pub(super) fn option(written: &str) -> String {
    written.replace('"', "")
}

pub(super) fn feature_option(feature: &str) -> String {
    format!("feature={feature}")
}

pub(super) fn feature_of(option: &str) -> Option<&str> {
    option.strip_prefix("feature=")
}

/// Splits a list at its commas.
pub(super) fn arguments(list: TokenStream) -> Vec<Vec<TokenTree>> {
    let tokens: Vec<TokenTree> = list.into_iter().collect();
    let parts = tokens.split(|token| matches!(token, TokenTree::Punct(mark) if mark.as_char() == ','));
    parts.filter(|part| !part.is_empty()).map(<[TokenTree]>::to_vec).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn switches(condition: &str) -> Option<String> {
        let tokens: Vec<TokenTree> = condition.parse::<TokenStream>().unwrap().into_iter().collect();
        let options = ["unix", "feature=std"].map(str::to_owned).into();
        let Switches { on, off } = Cfg::parse(&tokens).unwrap().switches(&options, |name| name != "typo")?;
        Some(format!("+{} -{}", on.join(","), off.join(",")))
    }

    #[test]
    fn features_are_turned_on_before_any_is_turned_off() {
        assert_eq!(switches(r#"all(unix, test, feature = "a", feature = "b",)"#).unwrap(), "+a,b -");
        assert_eq!(switches(r#"any(not(feature = "std"), feature = "a")"#).unwrap(), "+a -");
        assert_eq!(switches(r#"all(not(feature = "std"), feature = "alloc")"#).unwrap(), "+alloc -std");
        assert_eq!(switches(r#"all(windows, feature = "a")"#), None);
        assert_eq!(switches(r#"feature = "typo""#), None);
    }
}
