//! Command lines for `sh` and for `cmd`.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shell {
    Sh,
    Cmd,
}

/// `cmd` expands variables even between quotes, and obeys a caret only outside them.
const PERCENT_FOR_CMD: &str = "\"^%\"";

impl Shell {
    pub const HERE: Self = if cfg!(windows) { Self::Cmd } else { Self::Sh };

    /// As one word of a command. `cmd` would take a forward slash for the start of a switch.
    pub fn quoted_path(self, path: &str) -> String {
        if self == Self::Sh {
            return shlex::try_quote(path).map_or_else(|_| path.to_owned(), Into::into);
        }
        let path = path.replace('/', "\\");
        if !path.is_empty() && path.chars().all(|c| c.is_alphanumeric() || "\\._-:+~".contains(c)) {
            return path;
        }
        // A backslash before the closing quote would escape it.
        let end = if path.ends_with('\\') { "." } else { "" };
        format!("\"{}{end}\"", path.replace('%', PERCENT_FOR_CMD))
    }

    /// The words of a command that is started without a shell. `None` if a quote is left open.
    pub fn words(self, command: &str) -> Option<Vec<String>> {
        match self {
            Self::Sh => shlex::split(command),
            Self::Cmd => shlex::split(&command.replace(PERCENT_FOR_CMD, "%").replace('\\', "/")),
        }
    }

    /// A command of `tune.toml`, as this shell must be given it. `is_here` says whether a name is that of a file in the
    /// folder where it runs.
    pub fn line(self, command: &str, is_here: impl Fn(&str) -> bool) -> String {
        let command = command.trim_start();
        if self == Self::Cmd {
            return with_backslashes_in_programs(command);
        }
        let first = command.split_whitespace().next().unwrap_or_default();
        if !first.contains('/') && is_here(first) { format!("./{command}") } else { command.to_owned() }
    }

    pub fn removing(self, folder: &str) -> String {
        let folder = self.quoted_path(folder);
        match self {
            Self::Sh => format!("rm -rf {folder}"),
            Self::Cmd => format!("(if exist {folder} rmdir /s /q {folder})"),
        }
    }
}

/// So `./mine evals` runs on both systems. Arguments keep their slashes, since those may be switches.
fn with_backslashes_in_programs(command: &str) -> String {
    let (mut is_quoted, mut is_in_program, mut has_begun) = (false, true, false);
    let convert = |character: char| {
        match character {
            '"' => (is_quoted, has_begun) = (!is_quoted, true),
            '/' if is_in_program => return '\\',
            _ if is_quoted => {}
            '&' | '|' => (is_in_program, has_begun) = (true, false),
            ' ' | '\t' => is_in_program &= !has_begun,
            _ => has_begun = true,
        }
        character
    };
    command.chars().map(convert).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_quoted_as_its_shell_reads_it_and_can_be_read_back() {
        for (path, for_sh, for_cmd) in [
            ("src/mine", "src/mine", r"src\mine"),
            ("my engine/a&b", "'my engine/a&b'", r#""my engine\a&b""#),
            ("Jo's", "\"Jo's\"", "\"Jo's\""),
            ("%PATH%", "'%PATH%'", r#"""^%"PATH"^%"""#),
        ] {
            for (shell, expected) in [(Shell::Sh, for_sh), (Shell::Cmd, for_cmd)] {
                assert_eq!(shell.quoted_path(path), expected);
                assert_eq!(shell.words(&format!("{expected} evals")).unwrap(), [path, "evals"]);
            }
        }
        assert_eq!(Shell::Cmd.quoted_path("my runs/"), r#""my runs\.""#);
    }

    #[test]
    fn cmd_gets_backslashes_in_programs_and_nowhere_else() {
        for (command, expected) in [
            ("./src/mine evals", r".\src\mine evals"),
            (r#""my src/mine" a/b"#, r#""my src\mine" a/b"#),
            ("cl /O2 src/a.c && tools/pack /q", r"cl /O2 src/a.c && tools\pack /q"),
            (r#"echo "a && b/c" | bin/sort"#, r#"echo "a && b/c" | bin\sort"#),
        ] {
            assert_eq!(Shell::Cmd.line(command, |_| true), expected);
        }
    }

    #[test]
    fn sh_is_told_to_look_for_a_program_in_the_folder() {
        let lines = [" mine evals", "make"].map(|command| Shell::Sh.line(command, |name| name == "mine"));
        assert_eq!(lines, ["./mine evals", "make"]);
    }
}
