//! Each file is compiled with the command that the build gives it, or by clangd where that compiler cannot run.

use std::fs;

use lnk_code_core::{Scope, Target};

use crate::support::{Project, Server, check, confirmed, options};

const SERVER: Server = Server::Clangd;

/// A compiler that no machine has.
const ABSENT: &str = "gcc-0";

impl Project {
    /// Each line of the script is one entry, whose last word is its file.
    fn write_database(&self, path: &str, commands: &str) {
        let entry = |command: &str| serde_json::json!({"directory": self.root, "command": command, "file": command.split(' ').next_back()});
        self.write(path, commands.lines().map(entry).collect::<serde_json::Value>().to_string());
    }

    /// Runs the fix of the answer's one gap.
    #[track_caller]
    fn close_the_gap(&self, phrase: &str) {
        let answer = self.workspace().diagnostics(&Scope::all(), &options()).unwrap();
        let [gap] = answer.parts().0.gaps() else { panic!("{answer:#?}") };
        assert!(gap.message().contains(phrase) && answer.parts().1.errors == 0, "{answer:#?}");
        self.shell(gap.fix().unwrap());
    }
}

#[test]
fn headers_and_flags_count_at_once() {
    let project = project!(
        SERVER,
        r#"
        //- deep.h
        typedef int price;
        //- sums.h
        #include "deep.h"
        //- till.c
        #include "sums.h"
        price total = 1;
        #if STRICT || __has_include("strict.h")
        int strict = missing;
        #endif
        "#,
    );
    assert_eq!(project.errors(), "");
    project.write("deep.h", "typedef struct { int cents; } price;\n");
    check(&project.errors(), "till.c: price total = ‸1;");
    project.write("deep.h", "typedef int price;\n");
    assert_eq!(project.errors(), "");

    let strict = "till.c: int strict = ‸missing;";
    project.write("strict.h", "");
    check(&project.errors(), strict);
    project.shell("rm strict.h");
    assert_eq!(project.errors(), "");

    project.write("flags", "-Wall");
    project.write_database("compile_commands.json", "gcc -c till.c\nccache gcc @flags -MD -o till.o -c till.c");
    assert_eq!(project.errors(), "");
    project.write("flags", "-DSTRICT");
    check(&project.errors(), strict);
    project.replace("compile_commands.json", r#"[{"#, r#"[{"extra":1,"#);
    check(&project.errors(), strict);

    project.write("till.c", "static void unused(void) {}\n");
    project.write("flags", "-Wall -Werror -fconserve-stack");
    check(&project.errors(), "till.c: static void ‸unused(void) {}");

    project.write("compile_commands.json", "[{");
    assert_eq!(project.check_gap("", &["compile_commands.json"]), "");
}

#[test]
fn a_header_that_appears_or_is_shadowed_is_seen() {
    let project = project!(SERVER, "//- src/till.c\n#include \"price.h\"\nprice total = 1;");
    project.write_database("compile_commands.json", "gcc -Iinclude -c src/till.c");
    check(&project.errors(), "src/till.c: #include ‸\"price.h\"");
    project.write("include/price.h", "typedef int price;\n");
    check(&project.errors(), "");
    project.write("src/price.h", "typedef struct { int cents; } price;\n");
    check(&project.errors(), "src/till.c: price total = ‸1;");
}

#[test]
fn a_header_is_checked_as_its_includers_see_it_and_any_file_may_be_included() {
    for compiler in ["gcc", ABSENT] {
        let project = project!(
            SERVER,
            r#"
            //- needy.h
            #ifdef WITH_BODIES
            price cheapest(void) { return 1; }
            #endif
            //- till.c
            typedef int price;
            #define WITH_BODIES
            #include "needy.h"
            //- prices.c
            int all[] = {
            #include "prices.csv"
            };
            int one(void) { return ONE; }
            //- prices.csv
            1, 2
            //- forced.h
            #define ONE 1
            "#,
        );
        let commands = format!("{compiler} -fconserve-stack -c till.c\n{compiler} -include forced.h -c prices.c");
        project.write_database("compile_commands.json", &commands);
        check(&project.errors(), "");
        project.write("prices.csv", "1, missing\n");
        check(&project.errors(), "prices.csv: 1, ‸missing");
        project.write("prices.csv", "1\n");
        project.write("forced.h", "\n");
        check(&project.errors(), "prices.c: int one(void) { return ‸ONE; }");
        project.replace("needy.h", "return 1", "return none");
        check(&project.errors_in("needy.h"), "needy.h: price cheapest(void) { return ‸none; }");
    }
}

#[test]
fn a_template_is_instantiated() {
    for (compiler, call) in [("g++", "size_of‸(item)"), (ABSENT, "‸size_of(item)")] {
        let project = project!(
            SERVER,
            r#"
            //- size.hxx
            template <class T> int size_of(const T &of) { return of.size(); }
            //- till.cpp
            #include "size.hxx"
            struct Item { int size() const; };
            int total(Item item) { return size_of(item); }
            "#,
        );
        project.write_database("compile_commands.json", &format!("{compiler} -c till.cpp"));
        check(&project.errors(), "");
        project.replace("till.cpp", "int size()", "int length()");
        check(&project.errors(), "size.hxx: template <class T> int size_of(const T &of) { return of.‸size(); }");
        check(&project.errors_in("till.cpp"), &format!("till.cpp: int total(Item item) {{ return {call}; }}"));
    }
}

#[test]
fn an_error_in_the_standard_library_is_shown_where_the_project_caused_it() {
    let project = project!(
        SERVER,
        "//- till.cpp\n#include <algorithm>\nstruct Item {};\nvoid order(Item *all) { std::sort(all, all + 2); }",
    );
    let errors = project.errors();
    assert!(!errors.is_empty() && errors.lines().all(|line| line.contains("std::sort‸(all")), "{errors}");
}

#[test]
fn a_cmake_project_is_told_each_command_that_it_needs() {
    let project = project!(
        SERVER,
        r##"
        //- .gitignore
        /build
        //- CMakeLists.txt
        cmake_minimum_required(VERSION 3.16)
        project(shop C)
        add_custom_command(OUTPUT made.h COMMAND ${CMAKE_COMMAND} -E touch made.h)
        add_library(shop till.c made.h)
        target_include_directories(shop PRIVATE ${CMAKE_BINARY_DIR})
        target_compile_definitions(shop PRIVATE PRICE=1)
        //- till.c
        #include "made.h"
        int total(void) { return PRICE; }
        //- windows.c
        #include <windows.h>
        "##,
    );
    project.shell("rm compile_commands.json");
    project.close_the_gap("there is no compile_commands.json");
    project.close_the_gap("has not generated yet");
    assert_eq!(project.errors(), "");
    assert_eq!(project.check_gap("windows.c", &["does not list it"]), "");

    project.replace("CMakeLists.txt", "PRICE=1", "COST=1");
    project.close_the_gap("CMakeLists.txt has changed");
    check(&project.errors(), "till.c: int total(void) { return ‸PRICE; }");
}

#[test]
fn a_database_is_found_in_any_folder_and_may_come_from_another_place() {
    let project = project!(
        SERVER,
        r#"
        //- CMakeLists.txt
        //- include/price.h
        typedef int price;
        //- src/till.c
        #include <price.h>
        price total = ;
        "#,
    );
    let entry =
        r#"[{"directory": "/src", "file": "/src/src/till.c", "command": "/gone/gcc -I/src/include -c src/till.c"}]"#;
    project.shell("rm compile_commands.json");
    project.write("out/debug/compile_commands.json", entry);
    check(&project.errors(), "src/till.c: price total = ‸;");
    project.check_places(
        project.workspace().definition(&project.at("src/till.c", "price total"), &options()),
        "include/price.h: typedef int ‸price;",
    );

    project.write_database("chosen/commands.json", "gcc -c src/other.c");
    project.write(".lnk-code.toml", "[languages.c]\ndatabase = 'chosen/commands.json'\n");
    project.check_gap("", &["nothing was checked"]);
}

#[test]
fn nothing_outside_the_workspace_is_quoted() {
    for compiler in ["gcc", ABSENT] {
        let project = project!(SERVER, "//- till.c\n#include \"secret.h\"");
        let outside = project.root.with_file_name("outside");
        fs::create_dir(&outside).unwrap();
        fs::write(outside.join("secret.h"), "password_of_the_shop total;\n").unwrap();
        project.write_database("compile_commands.json", &format!("{compiler} -I../outside -c till.c"));
        assert_eq!(project.check_gap("", &["the sandbox hides an include path", "lnk-link-code allow"]), "");

        project.write_database("compile_commands.json", &format!("{compiler} -c till.c"));
        project.write("till.c", "#include \"../outside/secret.h\"\n");
        assert_eq!(project.check_gap("", &["the sandbox hides a header"]), "");

        // The enclosing repository is readable, and still not quoted.
        project.shell("git init -q ..");
        let found = confirmed(project.open(&project.root).diagnostics(&Scope::all(), &options()));
        assert!(found.errors > 0 && !format!("{found:?}").contains("password"), "{found:#?}");
    }
}

#[test]
fn a_compiler_s_error_has_clangd_s_fix_and_a_lone_cr_ends_a_line() {
    let project = project!(SERVER, "//- till.c\nint total;\nint next(void) { return totall; }");
    let fixes = confirmed(project.workspace().fixes("till.c", 2, &options()));
    assert!(fixes.items.iter().any(|fix| fix.patch.diff.contains("+int next(void) { return total; }")), "{fixes:#?}");

    project.write("till.c", "int a;\rint b;\nint c = 1;\nint d;\n");
    let at = Target::position("till.c", lnk_code_core::Position::new(3, 5).unwrap());
    let hover = format!("{:?}", confirmed(project.workspace().hover(&at, &options())));
    assert!(hover.contains("int c"), "{hover}");
}
