//! A project in the abstract: numbered modules that call each other, and the edits that change them.
//!
//! A module calls only modules with lower numbers, so no language ever sees a cycle.

use std::collections::BTreeMap;

use fastrand::Rng;

use super::Language;

/// The module that every other calls at first, and that is never deleted.
pub const HUB: usize = 0;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Model {
    pub(super) modules: BTreeMap<usize, Module>,
    /// Whether the configuration makes lax code an error. `None` until the first edit that needs the setting.
    pub(super) is_strict: Option<bool>,
    /// Modules are numbered below this, so a deleted one soon comes back.
    ceiling: usize,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Module {
    /// Whether its `step` function takes two parameters instead of one.
    pub(super) wide: bool,
    pub(super) calls: Vec<Call>,
    pub(super) type_error: bool,
    pub(super) borrow_error: bool,
    /// Whether it has code that is an error only under the strict configuration.
    pub(super) is_lax: bool,
    /// Comment lines at the top. They move every error below them.
    pub(super) padding: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Call {
    pub(super) callee: usize,
    /// Whether it passes two arguments instead of one.
    pub(super) wide: bool,
}

/// A change to a generated project. Each number is a module's.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Edit {
    /// Adds a type error.
    Break(usize),
    /// Adds an error that only Rust's borrow checker finds.
    BreakBorrow(usize),
    /// Removes the errors of one module.
    Fix(usize),
    /// Removes every error.
    FixAll,
    /// Changes the number of comment lines at the top.
    MoveLines(usize),
    /// Adds or removes a parameter, which breaks or fixes the callers.
    ChangeSignature(usize),
    /// Adds a module.
    Create {
        /// Its number.
        id: usize,
        /// Whether it has a type error.
        broken: bool,
        /// A module that starts to call it.
        caller: Option<usize>,
    },
    /// Deletes a module, which breaks its callers.
    Delete(usize),
    /// Deletes a module and every call to it.
    DeleteWithCalls(usize),
    /// Adds code that is an error only under the strict configuration.
    AddLaxCode(usize),
    /// Changes only configuration files, between the strict setting and the lax one.
    ToggleStrict,
}

impl Model {
    /// A clean project: each module calls the hub `hub_calls` times, and one other module once.
    pub(super) fn new(modules: usize, hub_calls: usize) -> Model {
        let module = |id: usize| {
            let hub = std::iter::repeat_n(HUB, if id == HUB { 0 } else { hub_calls });
            let callees = hub.chain(Some(id / 2).filter(|&parent| parent != HUB));
            Module { calls: callees.map(|callee| Call { callee, wide: false }).collect(), ..Module::default() }
        };
        Model { modules: (0..modules).map(|id| (id, module(id))).collect(), is_strict: None, ceiling: modules + 2 }
    }

    pub(super) fn is_dangling(&self, call: Call) -> bool {
        !self.modules.contains_key(&call.callee)
    }

    pub(super) fn is_mismatched(&self, call: Call) -> bool {
        self.modules.get(&call.callee).is_some_and(|callee| callee.wide != call.wide)
    }

    pub(super) fn breaks_strict_rule(&self, module: &Module) -> bool {
        module.is_lax && self.is_strict == Some(true)
    }

    pub(super) fn apply(&mut self, edit: Edit) {
        match edit {
            Edit::Break(id) => self.change(id, |module| module.type_error = true),
            Edit::BreakBorrow(id) => self.change(id, |module| module.borrow_error = true),
            Edit::MoveLines(id) => self.change(id, |module| module.padding = (module.padding + 1) % 5),
            Edit::ChangeSignature(id) => self.change(id, |module| module.wide = !module.wide),
            Edit::Fix(id) => self.fix(id),
            Edit::AddLaxCode(id) => {
                self.is_strict.get_or_insert(false);
                self.change(id, |module| module.is_lax = true);
            }
            Edit::ToggleStrict => self.is_strict = Some(self.is_strict != Some(true)),
            Edit::FixAll => {
                if self.is_strict == Some(true) {
                    self.is_strict = Some(false);
                }
                for id in self.ids() {
                    self.fix(id);
                }
            }
            Edit::Create { id, broken, caller } => {
                let calls = self.right_call(HUB).into_iter().collect();
                self.modules.insert(id, Module { calls, type_error: broken, ..Module::default() });
                if let Some(caller) = caller {
                    self.change(caller, |module| {
                        module.calls.retain(|call| call.callee != id);
                        module.calls.push(Call { callee: id, wide: false });
                    });
                }
            }
            Edit::Delete(id) => {
                self.modules.remove(&id);
            }
            Edit::DeleteWithCalls(id) => {
                self.modules.remove(&id);
                for module in self.modules.values_mut() {
                    module.calls.retain(|call| call.callee != id);
                }
            }
        }
    }

    /// Picks an edit. Fixes are about as likely as breaks, so the project is often clean.
    pub(super) fn random_edit(&self, language: Language, rng: &mut Rng) -> Edit {
        let ids = self.ids();
        let any = rng.choice(ids.iter().copied()).unwrap_or(HUB);
        let edit = match rng.u8(..12) {
            0 if language == Language::Rust => Some(Edit::BreakBorrow(any)),
            0..=1 => Some(Edit::Break(any)),
            2..=3 => pick(rng, ids.iter().copied().filter(|&id| self.is_broken(id))).map(Edit::Fix),
            4..=5 => Some(Edit::FixAll),
            6..=7 => {
                let callees = self.modules.values().flat_map(|module| &module.calls).map(|call| call.callee);
                pick(rng, callees).map(Edit::ChangeSignature)
            }
            8 => pick(rng, (0..self.ceiling).filter(|id| !self.modules.contains_key(id))).map(|id| {
                let caller = pick(rng, ids.iter().copied().filter(|&caller| caller > id)).filter(|_| rng.bool());
                Edit::Create { id, broken: rng.bool(), caller }
            }),
            9 if any == HUB || ids.len() <= 3 => None,
            // An unresolved name can stop rustc before it checks types, and a missing header stops a C compiler. No
            // whole answer exists then.
            9 if matches!(language, Language::Rust | Language::C) => Some(Edit::DeleteWithCalls(any)),
            9 => Some(Edit::Delete(any)),
            _ => None,
        };
        edit.unwrap_or(Edit::MoveLines(any))
    }

    /// Picks an edit of the configuration, or first one that gives the configuration something to decide.
    pub(super) fn random_configuration_edit(&self, rng: &mut Rng) -> Edit {
        if self.modules.values().any(|module| module.is_lax) && rng.u8(..4) != 0 {
            Edit::ToggleStrict
        } else {
            Edit::AddLaxCode(rng.choice(self.ids()).unwrap_or(HUB))
        }
    }

    fn ids(&self) -> Vec<usize> {
        self.modules.keys().copied().collect()
    }

    fn is_broken(&self, id: usize) -> bool {
        self.modules.get(&id).is_some_and(|module| {
            let has_bad_call = module.calls.iter().any(|&call| self.is_dangling(call) || self.is_mismatched(call));
            module.type_error || module.borrow_error || has_bad_call || self.breaks_strict_rule(module)
        })
    }

    fn right_call(&self, callee: usize) -> Option<Call> {
        self.modules.get(&callee).map(|module| Call { callee, wide: module.wide })
    }

    fn fix(&mut self, id: usize) {
        let calls = self.modules.get(&id).into_iter().flat_map(|module| &module.calls);
        let calls = calls.filter_map(|call| self.right_call(call.callee)).collect();
        let is_strict = self.is_strict == Some(true);
        self.change(id, |module| {
            module.calls = calls;
            module.type_error = false;
            module.borrow_error = false;
            module.is_lax &= !is_strict;
        });
    }

    fn change(&mut self, id: usize, change: impl FnOnce(&mut Module)) {
        if let Some(module) = self.modules.get_mut(&id) {
            change(module);
        }
    }
}

fn pick(rng: &mut Rng, candidates: impl Iterator<Item = usize>) -> Option<usize> {
    rng.choice(candidates.collect::<Vec<_>>())
}
