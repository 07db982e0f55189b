#!/usr/bin/env bash
# What the scripts in checks.toml and projects.toml may call. Each that fetches fills the working folder.
set -euo pipefail

# Dependencies that a project does not lock are taken as they were on this day.
pinned_day=2026-12-01
export npm_config_before=$pinned_day npm_config_audit=false npm_config_fund=false npm_config_yes=true
export npm_config_update_notifier=false NO_COLOR=1
# Java takes the home folder from the user database.
export MAVEN_OPTS="-Duser.home=$HOME"

# unpack ARCHIVE: without its top folder.
unpack() { tar -xf "$1" --strip-components 1 --no-same-owner; }

# crate NAME VERSION
crate() {
    (cd "$TMPDIR" && cargo info --quiet "$1@$2" >/dev/null)
    unpack "$HOME"/.cargo/registry/cache/*/"$1-$2.crate"
    rm -f Cargo.toml.orig .cargo_vcs_info.json
    cargo fetch --quiet
}

# go_module PATH VERSION
go_module() {
    local folder
    folder=$(cd "$TMPDIR" && go mod download -json "$1@$2" | sed -n 's/.*"Dir": "\(.*\)",/\1/p')
    cp -R --no-preserve=mode "$folder/." .
    go mod download
}

# python_tool NAME VERSION ARGUMENT...: runs a tool that is no part of the project.
python_tool() {
    local environment=$HOME/tools/$1-$2
    if [ ! -x "$environment/bin/$1" ]; then
        python3 -m venv "$environment"
        "$environment/bin/pip" install --quiet --disable-pip-version-check --no-compile "$1==$2"
    fi
    "$environment/bin/$1" "${@:3}"
}

uv() { UV_SYSTEM_CERTS=1 UV_PYTHON_DOWNLOADS=never python_tool uv 0.13.8 --quiet "$@"; }

# venv REQUIREMENT...: makes .venv, with the project itself installed as editable.
venv() {
    uv venv --allow-existing
    uv pip install --exclude-newer "$pinned_day" --editable . "$@"
}

# sdist NAME VERSION
sdist() {
    local folder
    folder=$(mktemp -d)
    python3 -m pip download --quiet --disable-pip-version-check --no-deps --no-binary "$1" --dest "$folder" "$1==$2"
    unpack "$folder"/*.tar.gz
}

# npm_package NAME VERSION
npm_package() { unpack "$TMPDIR/$(cd "$TMPDIR" && npm pack --silent "$1@$2")"; }

# installed PROGRAM ARGUMENT...: one of the project's own npm packages. Unlike npx, it never fetches one.
installed() { "node_modules/.bin/$1" "${@:2}"; }

# scaffold COMMAND...: runs a scaffolder that makes the folder `app`.
scaffold() {
    local folder
    folder=$(mktemp -d)
    (cd "$folder" && "$@")
    cp -a "$folder/app/." .
}

# debian_source NAME VERSION: the makers' own archive, as Debian 12 has it. The system's lists are left alone.
debian_source() {
    local state=$HOME/apt folder mirror
    local options=(-qq -o "Dir::State::Lists=$state" -o "Dir::Cache=$state" -o "Dir::Etc::SourceList=$state.list")
    options+=(-o Dir::Etc::SourceParts=/dev/null -o "APT::Sandbox::User=$(id -un)")
    if [ ! -e "$state.updated" ]; then
        # shellcheck disable=SC2016 # apt expands it
        mirror=$(apt-get indextargets --no-release-info --format '$(REPO_URI)' | grep '/debian/$' | sort -u | sed 1q)
        echo "deb-src [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror bookworm main" >"$state.list"
        mkdir -p "$state/partial"
        apt-get "${options[@]}" update --error-on=any
        touch "$state.updated"
    fi
    folder=$(mktemp -d)
    (cd "$folder" && apt-get "${options[@]}" source --download-only --tar-only "$1")
    unpack "$folder/$1_$2".orig.tar.[gxb]z
}

# configure OPTION...: writes build/compile_commands.json. git tracks it, so that a change to it can be undone.
configure() {
    cmake -S . -B build --log-level=ERROR -Wno-dev -DCMAKE_EXPORT_COMPILE_COMMANDS=ON "$@"
    git init --quiet
    git add --force build/compile_commands.json
}

# The first `java` on PATH may be only a language server's, so Maven gets the JDK of `javac`.
maven() {
    local compiler
    compiler=$(realpath "$(command -v javac)")
    JAVA_HOME=${compiler%/bin/javac} mvn --batch-mode --quiet -Dstyle.color=never "$@"
}

# archetype GROUP ARTIFACT VERSION
archetype() {
    scaffold maven org.apache.maven.plugins:maven-archetype-plugin:3.3.1:generate -DarchetypeCatalog=internal \
        "-DarchetypeGroupId=$1" "-DarchetypeArtifactId=$2" "-DarchetypeVersion=$3" -DgroupId=org.example -DartifactId=app
}

# maven_sources GROUP ARTIFACT VERSION: the published sources, under the published pom.
maven_sources() {
    local folder packaging
    folder=$(mktemp -d)
    for packaging in pom jar:sources; do
        (cd "$folder" && maven org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy \
            "-Dartifact=$1:$2:$3:$packaging" -DoutputDirectory=.)
    done
    cp "$folder"/*.pom pom.xml
    python3 -m zipfile --extract "$folder"/*-sources.jar src/main/java
    rm -rf src/main/java/META-INF
}
