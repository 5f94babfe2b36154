# Bash completion for tenure. Everything that it offers comes from the tool itself.

# Offers those of the words on standard input that fit.
_tenure_offer() {
	mapfile -t COMPREPLY < <(compgen -W "$(cat)" -- "$cur")
}

_tenure() {
	local cur prev words cword help value i
	_init_completion -n = || return
	local tenure=${words[0]} command=${words[1]}
	__expand_tilde_by_ref tenure

	if ((cword == 1)) || [[ $command == help ]]; then
		_tenure_offer < <("$tenure" --help | sed -nE 's/^  ([a-z]+) .*/\1/p'; echo --help --version)
		return
	fi
	for ((i = 2; i < COMP_CWORD; i++)); do
		if [[ ${COMP_WORDS[i]} == -- ]]; then
			_command_offset $((i + 1))
			return
		fi
	done

	_split_longopt
	help=$("$tenure" help "$command" 2>/dev/null)
	# The name that the help gives to the value of the option before the cursor, if it has one.
	[[ $prev =~ ^-[-a-zA-Z]+$ ]] &&
		value=$(sed -nE "s/^ +(-., )?$prev(, --[-a-z]+)? ([A-Z]+).*/\3/p" <<<"$help")

	if [[ $command == query && ($prev == --show || (! $value && -f $prev && $cur != [-./~]*)) ]]; then
		_tenure_offer < <("$tenure" query --list | awk '{ print $1 }')
	elif [[ $value == PID ]]; then
		_tenure_offer < <("$tenure" ps 2>/dev/null | awk '$1 + 0 { print $1 }')
	elif [[ $value =~ ^(FORMAT|KIND|NAME|BYTES)$ ]]; then
		# The refusal of a bad choice lists the good ones.
		_tenure_offer < <("$tenure" "$command" "$prev" '?' 2>&1 </dev/null |
			sed -nE '/ takes /{s/.* takes (.*), not .*/\1/; s/,| or / /gp}')
	elif [[ $value =~ ^(FILE|INI)$ || (! $value && $cur != -*) ]]; then
		_filedir
	elif [[ ! $value ]]; then
		_tenure_offer < <(sed -nE 's/^ +(-., )?(--[-a-z]+).*/\2/p' <<<"$help"; echo --help)
	fi
} &&
	complete -F _tenure tenure
