//! The languages that an engine may be written in, one table entry each.

use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Language {
    C,
    Cpp,
    Rust,
    Go,
    Java,
    CSharp,
    JavaScript,
    TypeScript,
    Python,
    Zig,
}

pub(super) struct Grammar {
    language: Language,
    name: &'static str,
    extensions: &'static [&'static str],
    pub parser: fn() -> tree_sitter::Language,
    /// The kinds of node that hold a function.
    pub functions: &'static [&'static str],
}

const SCRIPT_FUNCTIONS: &[&str] = &[
    "function_declaration",
    "generator_function_declaration",
    "function_expression",
    "arrow_function",
    "method_definition",
];

static GRAMMARS: [Grammar; 10] = [
    Grammar {
        language: Language::C,
        name: "C",
        extensions: &["c", "h", "inc"],
        parser: || tree_sitter_c::LANGUAGE.into(),
        functions: &["function_definition", "preproc_function_def"],
    },
    Grammar {
        language: Language::Cpp,
        name: "C++",
        extensions: &["cpp", "cc", "cxx", "hh", "hpp", "hxx", "inl"],
        parser: || tree_sitter_cpp::LANGUAGE.into(),
        functions: &["function_definition", "preproc_function_def"],
    },
    Grammar {
        language: Language::Rust,
        name: "Rust",
        extensions: &["rs"],
        parser: || tree_sitter_rust::LANGUAGE.into(),
        functions: &["function_item"],
    },
    Grammar {
        language: Language::Go,
        name: "Go",
        extensions: &["go"],
        parser: || tree_sitter_go::LANGUAGE.into(),
        functions: &["function_declaration", "method_declaration", "func_literal"],
    },
    Grammar {
        language: Language::Java,
        name: "Java",
        extensions: &["java"],
        parser: || tree_sitter_java::LANGUAGE.into(),
        functions: &["method_declaration", "constructor_declaration"],
    },
    Grammar {
        language: Language::CSharp,
        name: "C#",
        extensions: &["cs"],
        parser: || tree_sitter_c_sharp::LANGUAGE.into(),
        functions: &[
            "method_declaration",
            "constructor_declaration",
            "operator_declaration",
            "local_function_statement",
            "property_declaration",
        ],
    },
    Grammar {
        language: Language::JavaScript,
        name: "JavaScript",
        extensions: &["js", "mjs", "cjs"],
        parser: || tree_sitter_javascript::LANGUAGE.into(),
        functions: SCRIPT_FUNCTIONS,
    },
    Grammar {
        language: Language::TypeScript,
        name: "TypeScript",
        extensions: &["ts", "mts", "cts"],
        parser: || tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into(),
        functions: SCRIPT_FUNCTIONS,
    },
    Grammar {
        language: Language::Python,
        name: "Python",
        extensions: &["py"],
        parser: || tree_sitter_python::LANGUAGE.into(),
        functions: &["function_definition"],
    },
    Grammar {
        language: Language::Zig,
        name: "Zig",
        extensions: &["zig"],
        parser: || tree_sitter_zig::LANGUAGE.into(),
        functions: &["function_declaration"],
    },
];

impl Language {
    pub fn of(path: &Path) -> Option<Self> {
        let extension = path.extension()?.to_str()?.to_ascii_lowercase();
        GRAMMARS.iter().find(|it| it.extensions.contains(&extension.as_str())).map(|it| it.language)
    }

    /// The language to read a file in. A `.h` file may hold C++, whose grammar reads the declarations of C too.
    pub fn to_read(path: &Path) -> Self {
        Self::of(path)
            .filter(|_| path.extension().is_some_and(|it| it != "h" && it != "inc"))
            .unwrap_or(Self::Cpp)
    }

    pub fn all_names() -> String {
        GRAMMARS.each_ref().map(|it| it.name).join(", ")
    }

    pub fn is_like_c(self) -> bool {
        matches!(self, Self::C | Self::Cpp)
    }

    pub(super) fn grammar(self) -> &'static Grammar {
        GRAMMARS.iter().find(|it| it.language == self).expect("every language has a grammar")
    }
}
