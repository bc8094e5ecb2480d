#!/bin/sh
# Stands in front of git, to mend what the sandbox would break.

# Take this folder off PATH, to reach the real git.
PATH=:$PATH:
case $PATH in *":${0%/*}:"*) PATH=${PATH%%":${0%/*}:"*}:${PATH#*":${0%/*}:"} ;; esac
PATH=${PATH#:}
PATH=${PATH%:}

# Sets command to git's command and the word after it.
find_command() {
	while [ $# -gt 1 ]; do
		case $1 in
		-C | -c | --git-dir | --work-tree | --namespace) shift 2 ;;
		-*) shift ;;
		*) break ;;
		esac
	done
	command="$1 $2"
}

# Git is told to ignore secrets, so that it adds none. It would then also call them ignored, overwrite them and clean them away.
stop_ignoring_secrets() {
	for number in $REMIT_IGNORE_SETTINGS; do export "GIT_CONFIG_VALUE_$number=/dev/null"; done
}

# Where the repository's settings are read-only, git would fail
# to set a value that is set already, as installers of hooks do.
changes_nothing() {
	[ "$1" = config ] || return
	shift
	while [ "$1" = set ] || [ "$1" = --local ] || [ "$1" = --replace-all ]; do shift; done
	[ $# = 2 ] && present=$(git config --local --get-all -- "$1" 2>/dev/null) && [ "$present" = "$2" ]
}

# A work tree that the person adds while the command runs is hidden and has no stand-in, so a prune would drop it.
# REMIT_WORK_TREES holds those that were there at the start, and the file REMIT_ADDED_WORK_TREES the command's own.
work_trees() {
	[ -n "$REMIT_GIT_FOLDERS" ] || return
	printf '%s\n' "$REMIT_GIT_FOLDERS" | while read -r folder; do
		find "$folder/worktrees" "$folder/modules" -path '*/worktrees/*/gitdir' -exec cat {} + 2>/dev/null
	done
}

work_trees_in_sight() {
	work_trees | while read -r tree; do [ ! -e "$tree" ] || printf '%s\n' "$tree"; done
}

unknown_work_trees() {
	work_trees | grep -vFx -e "$REMIT_WORK_TREES" -e "$(work_trees_in_sight)" -e "$(cat "$REMIT_ADDED_WORK_TREES" 2>/dev/null)"
}

# A work tree in the private /tmp is given its real path, or everyone else would take it for gone and prune it.
is_private() {
	case $1 in /tmp/?*) ;; *) return 1 ;; esac
	top=${1#/tmp/}
	top=${top%%/*}
	[ -n "$REMIT_REAL_TMP" ] && { [ ! -e "/tmp/$top" ] || [ "/tmp/$top" -ef "$REMIT_REAL_TMP/$top" ]; }
}

find_command "$@"
case ${command%% *} in
status | check-ignore | ls-files | config | switch | checkout | merge | pull | rebase | cherry-pick | revert | reset | am | bisect | submodule)
	stop_ignoring_secrets
	;;
clean)
	for word; do
		case $word in -*X*) stop_ignoring_secrets ;; esac
	done
	;;
worktree)
	stop_ignoring_secrets
	for word; do
		shift
		if is_private "$word"; then word=$REMIT_REAL_TMP/${word#/tmp/}; fi
		set -- "$@" "$word"
	done
	;;
esac

case $command in
"worktree add" | "worktree move")
	git "$@" || exit
	work_trees_in_sight >>"${REMIT_ADDED_WORK_TREES:-/dev/null}"
	;;
"worktree prune")
	[ -n "$(unknown_work_trees)" ] || exec git "$@"
	echo "Nothing was pruned: a work tree was added after this command started, and its sandbox cannot see it." >&2
	;;
*)
	changes_nothing "$@" || exec git "$@"
	;;
esac
