# Bash completion for tenure. Subcommands, options and their values come from --help.

# The words of a description such as "text, json or html (default)", if it is only a list.
_tenure_choices() {
	local list
	list=$(sed -E 's/ *\([^)]*\)//g; s/[;:].*//; s/,? or |, |\|/,/g' <<<"$1")
	[[ $list == *,* && $list != *' '* ]] && echo "${list//,/ }"
}

_tenure() {
	local cur prev words cword help line i
	_init_completion -n = || return
	local tenure=${words[0]}
	__expand_tilde_by_ref tenure

	if ((cword == 1)) || [[ ${words[1]} == help ]]; then
		help=$("$tenure" --help 2>/dev/null | sed -nE 's/^  ([a-z]+) .*/\1/p')
		mapfile -t COMPREPLY < <(compgen -W "$help --help --version" -- "$cur")
		return
	fi
	for ((i = 2; i < COMP_CWORD; i++)); do
		if [[ ${COMP_WORDS[i]} == -- ]]; then
			_command_offset $((i + 1))
			return
		fi
	done

	_split_longopt
	help=$("$tenure" help "${words[1]}" 2>/dev/null)
	# The line of the option before the cursor, if that takes a value, from the value's name on.
	[[ $prev =~ ^-[-a-zA-Z]+$ ]] &&
		line=$(sed -nE "s/^ +(-., )?$prev(, --[-a-z]+)? ([^ ].*)/\3/p" <<<"$help")
	if [[ $line == PID* ]]; then
		mapfile -t COMPREPLY < <(compgen -W "$("$tenure" ps 2>/dev/null | awk '$1 + 0 { print $1 }')" -- "$cur")
	elif [[ $line =~ ^(FILE|INI) || (! $line && $cur != -*) ]]; then
		_filedir
	elif [[ $line ]]; then
		mapfile -t COMPREPLY < <(compgen -W "$(_tenure_choices "$(sed -E 's/^[A-Z]+ +//; s/  .*//' <<<"$line")")" -- "$cur")
	else
		mapfile -t COMPREPLY < <(compgen -W "--help $(sed -nE 's/^ +(-., )?(--[-a-z]+).*/\2/p' <<<"$help")" -- "$cur")
	fi
} &&
	complete -F _tenure tenure
