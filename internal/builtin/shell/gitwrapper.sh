#!/bin/sh
# Stands in front of git where the repository's settings are read-only. Git
# would fail to set a value that is set already, as installers of hooks do.

# Take this folder off PATH, to reach the real git.
PATH=:$PATH:
case $PATH in *":${0%/*}:"*) PATH=${PATH%%":${0%/*}:"*}:${PATH#*":${0%/*}:"} ;; esac
PATH=${PATH#:}
PATH=${PATH%:}

changes_nothing() {
	[ "$1" = config ] || return
	shift
	while [ "$1" = set ] || [ "$1" = --local ] || [ "$1" = --replace-all ]; do shift; done
	[ $# = 2 ] && present=$(git config --local --get-all -- "$1" 2>/dev/null) && [ "$present" = "$2" ]
}

changes_nothing "$@" || exec git "$@"
