# Bash completion for clsan. The flags and their values are read from --help.

# Prints what follows the flag in the help text: a placeholder, a list of choices, or nothing.
_clsan_syntax() {
  sed -nE "s/^  ${2//[^a-z-]/} ([^ ]+).*/\1/p" <<<"$1"
}

_clsan() {
  local word=${COMP_WORDS[COMP_CWORD]} command=() help syntax='' i
  [[ $COMP_CWORD -gt 1 && ${COMP_WORDS[1]} =~ ^(report|watch|snapshot|doctor)$ ]] && command=("${COMP_WORDS[1]}")
  help=$("${1/#\~/$HOME}" "${command[@]}" --help 2>/dev/null)
  COMPREPLY=()

  for ((i = 1 + ${#command[@]}; i < COMP_CWORD; i++)); do
    if [[ ${COMP_WORDS[i]} == = ]]; then
      syntax=${syntax:-switch}
    elif [[ $syntax ]]; then
      syntax=''
    elif [[ ${COMP_WORDS[i]} == --?* ]]; then
      syntax=$(_clsan_syntax "$help" "${COMP_WORDS[i]}")
    elif ((${#command[@]} == 0)); then
      # The rest is the program's own command line.
      [[ ${COMP_WORDS[i]} == -- ]] && ((i++))
      if declare -F _command_offset >/dev/null; then
        _command_offset "$i"
      elif ((i == COMP_CWORD)); then
        mapfile -t COMPREPLY < <(compgen -c -- "$word")
      fi
      return
    fi
  done

  [[ $word == = ]] && word='' syntax=${syntax:-switch}
  if [[ $syntax == *[\|,]* ]]; then
    mapfile -t COMPREPLY < <(compgen -W "${syntax//[|,]/ }" -- "$word")
  elif [[ $syntax ]]; then
    return
  elif [[ $word == -* ]]; then
    mapfile -t COMPREPLY < <(compgen -W "$(sed -nE 's/^  (-h,)?(--[a-z-]+).*/\2/p' <<<"$help")" -- "$word")
  elif ((${#command[@]} == 0)); then
    ((COMP_CWORD == 1)) && command=(-W "report watch snapshot doctor")
    mapfile -t COMPREPLY < <(compgen -c "${command[@]}" -- "$word")
  fi
}

complete -o default -F _clsan clsan
