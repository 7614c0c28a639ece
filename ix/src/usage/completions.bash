_PROGRAM() {
  local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
  # Bash makes a word of the = after an option.
  if [[ $word == = ]]; then
    word=
  elif [[ $previous == = ]]; then
    previous=${COMP_WORDS[COMP_CWORD - 2]}
  fi
  COMPREPLY=()
  case $previous in
    CASES
    *)
      if [[ $word == -* ]]; then
        COMPREPLY=($(compgen -W 'NAMES' -- "$word"))
      else
        compopt -o default
      fi
      ;;
  esac
}
complete -F _PROGRAM PROGRAM
