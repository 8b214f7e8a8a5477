//! Where the numbers of an engine can flow: from name to name, through assignments and results.
//!
//! It goes by names and knows no types, so it sees more paths than there are. It only says what is worth a build.

use std::collections::{HashMap, HashSet, VecDeque};
use std::ops::Range;
use std::path::Path;

use rayon::prelude::*;

use super::survey::Survey;
use crate::formats::code::{Code, Definition, Definitions, Language, Role, Scope, Token};

/// The functions that may be the eval.
const MAX_EVALS: usize = 3;
/// Set-up code may pass a weight on through so many tables, members or calls before the eval reads it.
const MAX_HOPS: usize = 2;
/// These run without being named.
const ENTRY_POINTS: [&str; 6] = ["", "main", "Main", "init", "__init__", "constructor"];

pub struct File<'a> {
    pub path: &'a str,
    pub code: Code<'a>,
    pub definitions: Definitions,
    /// The statements that only make a call, in order.
    calls: Vec<Range<usize>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Name<'a> {
    /// A constant, a member or a function, in whichever file.
    Global(&'a str),
    /// With the indices of its file and its function.
    Local(usize, usize, &'a str),
    /// Whatever is passed to the function, in a statement that does nothing else.
    ArgumentsOf(&'a str),
}

/// The indices of a file and of a token or a function in it.
pub type Spot = (usize, usize);

pub struct Flow<'a> {
    pub files: Vec<File<'a>>,
    /// The functions that search: they call themselves in a loop.
    pub searches: HashSet<Spot>,
    /// The names that flow straight into each, and in which function they do.
    sources: HashMap<Name<'a>, HashSet<(Name<'a>, Option<Spot>)>>,
    /// The functions that each may call.
    callees: HashMap<Spot, Vec<Spot>>,
    /// Wherever a name is read.
    uses: HashMap<Name<'a>, Vec<Spot>>,
}

pub fn is_named_like_an_eval(name: &str) -> bool {
    ["eval", "score"].iter().any(|word| name.to_lowercase().contains(word))
}

impl<'a> File<'a> {
    fn parse(path: &'a str, text: &'a str) -> Self {
        let code = Code::parse(text, Language::to_read(Path::new(path)));
        let is_call = |tokens: &Range<usize>| {
            let tokens = &code.tokens[tokens.clone()];
            tokens.iter().any(|it| it.text == "(") && !tokens.iter().any(|it| it.place.binds)
        };
        let mut calls: Vec<_> = code.statements().filter(is_call).collect();
        calls.sort_by_key(|tokens| tokens.start);
        Self { path, definitions: Definitions::of(&code), code, calls }
    }

    /// Where it does not parse. The macros of C break its grammar all the time, and do little harm.
    pub fn fault(&self) -> Option<String> {
        let at = self.code.first_fault.filter(|_| !self.code.language.is_like_c())?;
        let line = 1 + memchr::memchr_iter(b'\n', &self.code.text.as_bytes()[..at]).count();
        Some(format!(
            "{}, line {line} does not parse, so numbers near it may be missed. Mend it, or name them under `weights`",
            self.path
        ))
    }

    /// The tokens of each argument, if the word at `at` is called.
    pub fn arguments(&self, at: usize) -> Option<Vec<Range<usize>>> {
        let tokens = &self.code.tokens;
        let close = tokens.get(at + 1).filter(|it| it.text == "(")?.closer?;
        let (mut arguments, mut start, mut next) = (Vec::new(), at + 2, at + 2);
        while start < close {
            if next >= close || tokens[next].text == "," {
                arguments.push(start..next.min(close));
                start = next + 1;
            }
            next = tokens[next.min(close)].closer.unwrap_or(next) + 1;
        }
        Some(arguments)
    }

    /// The statement around the token, if it makes a call and drops the result. In Rust the last one gives a result.
    fn bare_call_at(&self, at: usize) -> Option<Range<usize>> {
        let call = self.calls[..self.calls.partition_point(|it| it.start <= at)]
            .last()
            .filter(|it| it.contains(&at))?;
        let is_tail = self.code.language == Language::Rust && self.code.tokens[call.end - 1].text != ";";
        (!is_tail).then(|| call.clone())
    }

    /// Whether the word at `at` is the name in the head of its function.
    pub fn is_declaration(&self, at: usize) -> bool {
        let token = &self.code.tokens[at];
        token.place.function.is_some_and(|it| std::ptr::eq(self.code.functions[it].name, token.text))
    }
}

impl<'a> Flow<'a> {
    pub fn of(survey: &'a Survey) -> Self {
        let files = survey.sources.par_iter().map(|(path, text)| File::parse(path, text)).collect();
        let mut flow = Self {
            files,
            searches: HashSet::new(),
            sources: HashMap::new(),
            callees: HashMap::new(),
            uses: HashMap::new(),
        };
        flow.searches = flow.find_searches();
        flow.callees = flow.find_callees();
        let (mut sources, mut uses) = (HashMap::<_, HashSet<_>>::new(), HashMap::<_, Vec<_>>::new());
        for (index, file) in flow.files.iter().enumerate() {
            for (at, token) in file.code.tokens.iter().enumerate().filter(|(_, token)| token.is_name) {
                let is_assigned = token.place.target.is_some_and(|it| std::ptr::eq(it.name, token.text));
                if is_assigned || file.is_declaration(at) {
                    continue;
                }
                let name =
                    flow.name(index, token.text, token.place.function.filter(|_| !file.code.is_member(at)));
                uses.entry(name).or_default().push((index, at));
                // Only the member flows on from `position.material`. Else all that ever touches a position would.
                let is_holder = file.code.tokens.get(at + 1).is_some_and(|it| it.is_any(&[".", "->"]))
                    && token
                        .place
                        .function
                        .is_some_and(|it| file.code.functions[it].parameters.contains(&token.text));
                if matches!(token.place.role, Role::Value | Role::InFactor(_)) && !is_holder {
                    flow.sinks((index, at)).into_iter().for_each(|sink| {
                        _ = sources.entry(sink).or_default().insert((name, flow.function_at((index, at))))
                    });
                }
            }
            for (at, function) in file.code.functions.iter().enumerate() {
                for parameter in &function.parameters {
                    sources
                        .entry(Name::Local(index, at, parameter))
                        .or_default()
                        .insert((Name::ArgumentsOf(function.name), Some((index, at))));
                }
            }
        }
        Self { sources, uses, ..flow }
    }

    fn find_searches(&self) -> HashSet<Spot> {
        // Each with whether it is called in a loop.
        let mut callees = HashMap::<_, HashSet<_>>::new();
        for file in &self.files {
            for (at, token) in file.code.tokens.iter().enumerate() {
                let Some(function) = token.place.function else { continue };
                // A template's arguments may stand between a name and its call.
                let has_template = file.code.tokens.get(at + 1).is_some_and(|it| it.is_any(&["<", "::"]));
                let is_call = has_template || file.arguments(at).is_some_and(|it| it.len() > 1);
                if token.is_name && is_call && !file.is_declaration(at) {
                    callees
                        .entry(file.code.functions[function].name)
                        .or_default()
                        .insert((token.text, token.place.is_in_loop));
                }
            }
        }
        let callees_of = |name: &str| callees.get(name).into_iter().flatten();
        let is_search = |&(file, function): &Spot| {
            let function = &self.files[file].code.functions[function];
            let leads_back = |&(callee, is_in_loop): &(&str, bool)| {
                callees_of(callee).any(|back| back.0 == function.name && (is_in_loop || back.1))
            };
            function.parameters.len() > 1 && callees_of(function.name).any(leads_back)
        };
        self.functions().filter(is_search).collect()
    }

    pub fn functions(&self) -> impl Iterator<Item = Spot> {
        self.files
            .iter()
            .enumerate()
            .flat_map(|(index, file)| (0..file.code.functions.len()).map(move |it| (index, it)))
    }

    /// The function itself, and those that name it.
    pub fn callers_of(&self, function: Spot) -> Vec<Spot> {
        let uses = self.uses(self.name_of_function(function));
        [function].into_iter().chain(uses.iter().filter_map(|&it| self.function_at(it))).collect()
    }

    fn find_callees(&self) -> HashMap<Spot, Vec<Spot>> {
        let (mut named, mut callees) = (HashMap::<_, Vec<_>>::new(), HashMap::<_, Vec<_>>::new());
        self.functions().for_each(|it| named.entry(self.name_of_function(it)).or_default().push(it));
        for (index, File { code, .. }) in self.files.iter().enumerate() {
            for (at, token) in code.tokens.iter().enumerate().filter(|(_, it)| it.is_name) {
                // A property of C# is called without brackets.
                let is_call = code.language == Language::CSharp
                    || code.tokens.get(at + 1).is_some_and(|it| it.is_any(&["(", "<", "::"]));
                if let Some(caller) = self.function_at((index, at)).filter(|_| is_call) {
                    let name =
                        self.name(index, token.text, token.place.function.filter(|_| !code.is_member(at)));
                    callees.entry(caller).or_default().extend(named.get(&name).into_iter().flatten());
                }
            }
        }
        callees
    }

    /// These functions and those that they call, however indirectly, the nearest first. It stops at a search.
    pub fn called_by(&self, callers: &[Spot]) -> Vec<Spot> {
        let (mut found, mut seen, mut next) =
            (callers.to_vec(), callers.iter().copied().collect::<HashSet<_>>(), 0);
        while let Some(caller) = found.get(next) {
            let callees = self.callees.get(caller).into_iter().flatten();
            found.extend(callees.filter(|&&it| !self.searches.contains(&it) && seen.insert(it)));
            next += 1;
        }
        found
    }

    /// Whether the token is in a function that nothing names, such as a test.
    pub fn is_dead(&self, spot: Spot) -> bool {
        self.function_at(spot).is_some_and(|function @ (file, index)| {
            let found = &self.files[file].code.functions[index];
            !ENTRY_POINTS.contains(&found.name)
                && found.outer.is_none()
                && self.uses(self.name_of_function(function)).is_empty()
        })
    }

    pub fn token(&self, (file, at): Spot) -> &Token<'a> {
        &self.files[file].code.tokens[at]
    }

    /// The function that holds the token.
    pub fn function_at(&self, spot: Spot) -> Option<Spot> {
        self.token(spot).place.function.map(|function| (spot.0, function))
    }

    /// What `text` means inside a `function` of a file.
    pub fn name(&self, file: usize, text: &'a str, function: Option<usize>) -> Name<'a> {
        self.files[file]
            .code
            .owner_of(text, function)
            .map_or(Name::Global(text), |it| Name::Local(file, it, text))
    }

    pub fn name_of_function(&self, (file, function): Spot) -> Name<'a> {
        let function = &self.files[file].code.functions[function];
        self.name(file, function.name, function.outer)
    }

    /// The name by which other code reads a definition, unless it is inline.
    pub fn name_of(&self, file: usize, definition: &'a Definition) -> Option<Name<'a>> {
        let place = self.files[file].code.tokens.get(definition.value_at)?.place;
        let name = match place.target {
            Some(target) => self.name(file, target.name, place.function.filter(|_| !target.is_member)),
            None => Name::Global(&definition.name),
        };
        (definition.scope != Scope::Inline).then_some(name)
    }

    pub fn uses(&self, name: Name<'a>) -> &[Spot] {
        self.uses.get(&name).map_or(&[], Vec::as_slice)
    }

    /// The names that the token at this spot flows into. Nothing flows out of a search.
    pub fn sinks(&self, spot @ (index, at): Spot) -> Vec<Name<'a>> {
        let (code, place) = (&self.files[index].code, self.token(spot).place);
        let function = self.function_at(spot);
        if function.is_some_and(|it| self.searches.contains(&it)) {
            return Vec::new();
        }
        let result = function.map(|it| self.name_of_function(it));
        if let Some(target) = place.target {
            // A parameter that is assigned to is a way to return a result.
            let is_parameter =
                place.function.is_some_and(|it| code.functions[it].parameters.contains(&target.name));
            let name = self.name(index, target.name, place.function.filter(|_| !target.is_member));
            return result.filter(|_| is_parameter).into_iter().chain([name]).collect();
        }
        let Some(call) = self.files[index].bare_call_at(at) else { return result.into_iter().collect() };
        let Some(open) = (call.start + 1..at).find(|&at| code.tokens[at].text == "(") else {
            return Vec::new();
        };
        // A call may fill its receiver, or its first argument.
        let first = (open + 1..call.end).find(|&at| !code.tokens[at].is_any(&["&", "mut", "ref", "out"]));
        let filled = first.into_iter().chain((call.start + 1 < open).then_some(call.start));
        let filled = filled.map(|at| self.name(index, code.tokens[at].text, place.function));
        filled.chain([Name::ArgumentsOf(code.tokens[open - 1].text)]).collect()
    }

    /// The names that flow into the results of these functions.
    pub fn upstream_of(&self, functions: &[Spot]) -> HashSet<Name<'a>> {
        self.upstream_of_names(
            functions.iter().map(|&it| self.name_of_function(it)),
            &self.called_by(functions),
        )
    }

    /// These names, and those that flow into them. Outside the functions `inside`, a path is followed only a short way,
    /// as all the code that makes a position flows into its eval somehow.
    pub fn upstream_of_names(
        &self,
        names: impl IntoIterator<Item = Name<'a>>,
        inside: &[Spot],
    ) -> HashSet<Name<'a>> {
        let inside: HashSet<_> = inside.iter().collect();
        let (mut pending, mut reached): (VecDeque<_>, _) =
            (names.into_iter().map(|it| (it, 0)).collect(), HashSet::new());
        while let Some((name, hops)) = pending.pop_front() {
            if !reached.insert(name) {
                continue;
            }
            for (source, function) in self.sources.get(&name).into_iter().flatten() {
                let is_local = matches!(name, Name::Local(..)) && !matches!(source, Name::ArgumentsOf(_));
                if is_local || function.is_none_or(|it| inside.contains(&it)) {
                    pending.push_front((*source, hops));
                } else if hops < MAX_HOPS {
                    pending.push_back((*source, hops + 1));
                }
            }
        }
        reached
    }

    /// The functions that most numbers flow into, the likeliest eval first. One that a search calls is likelier, and
    /// so is one that is named like an eval. A hook is checked by what it prints, so a wrong guess only costs a build.
    pub fn evals(&'a self) -> Vec<Spot> {
        let mut numbers = HashMap::<_, usize>::new();
        for (index, file) in self.files.iter().enumerate() {
            for definition in file.definitions.all.iter().filter(|it| it.tables.is_ok()) {
                let literals =
                    definition.tables.iter().flatten().flat_map(|table| table.cells.iter().flatten());
                let count = literals.filter(|it| it.value != 0.0).count();
                let spot = (index, definition.value_at);
                let names =
                    self.name_of(index, definition).map_or_else(|| self.sinks(spot), |name| vec![name]);
                if self.token(spot).place.role == Role::Value {
                    names.into_iter().for_each(|name| *numbers.entry(name).or_default() += count);
                }
            }
        }
        let rank = |function: Spot| {
            let name = self.name_of_function(function);
            let inflow: usize = self.upstream_of(&[function]).iter().filter_map(|it| numbers.get(it)).sum();
            let by_search = self
                .uses(name)
                .iter()
                .filter(|&&it| self.function_at(it).is_some_and(|it| self.searches.contains(&it)));
            (inflow, by_search.count(), self.uses(name).len(), function)
        };
        let mut ranked: Vec<_> = self
            .functions()
            .filter(|it| !self.searches.contains(it))
            .map(rank)
            .filter(|it| it.2 > 0)
            .collect();
        let most = ranked.iter().map(|it| it.0).max().unwrap_or_default();
        let is_named =
            |(file, function): Spot| is_named_like_an_eval(self.files[file].code.functions[function].name);
        ranked.retain(|it| it.0 > 0 && 2 * it.0 >= most);
        let gives_a_number = |function: Spot| {
            self.uses(self.name_of_function(function)).iter().any(|&it| !self.is_statement(it))
        };
        ranked.sort_by_key(|&(inflow, by_search, _, it)| {
            std::cmp::Reverse((gives_a_number(it), by_search > 0, is_named(it), inflow, by_search))
        });
        let mut names = HashSet::new();
        ranked
            .into_iter()
            .map(|it| it.3)
            .filter(|&it| names.insert(self.name_of_function(it)))
            .take(MAX_EVALS)
            .collect()
    }

    /// The first of `evals`, and those that are named like one.
    pub fn likeliest_of(&self, evals: &[Spot]) -> Vec<Spot> {
        let is_likely = |&(at, &(file, function)): &(usize, &Spot)| {
            at == 0 || is_named_like_an_eval(self.files[file].code.functions[function].name)
        };
        evals.iter().enumerate().filter(is_likely).map(|it| *it.1).collect()
    }

    /// Whether the word is outside any function, or is called with no use for its result.
    pub fn is_statement(&self, spot @ (file, at): Spot) -> bool {
        let file = &self.files[file];
        let is_first = |call: Range<usize>| !file.code.tokens[call.start..at].iter().any(|it| it.text == "(");
        self.function_at(spot).is_none() || file.bare_call_at(at).is_some_and(is_first)
    }
}
