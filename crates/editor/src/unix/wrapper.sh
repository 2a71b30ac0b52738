# Runs the editor and the question in a pane, and reports on them. link.rs sets the variables and the editor's words.
# 3 takes our reports. 4 gives the review's orders, and ends when the review does. Opening a pipe both ways never blocks.
exec 3<>"$link/reports" 5<>"$link/orders" 4<"$link/orders" 5>&-
(set -C && : >"$link/claim") 2>/dev/null || exit 0

is_edited() {
  [ -e "$plan" ] && ! cmp -s "$link/original" "$plan"
}

tidy() {
  if [ -n "$plan" ] && [ -e "$link/original" ] && ! is_edited; then
    rm -f "$plan"
  fi
  rmdir "${plan%/*}" 2>/dev/null
  rm -rf "$link"
}

# Ends all that runs here once the review is gone. It outlives a closed pane, in case the editor does.
watch() {
  trap '' HUP TERM
  exec >/dev/null 2>&1 3>&-
  # No shell is here to bring an editor back after Ctrl-Z.
  trap 'is_waiting=true; sleep 1; kill -s CONT 0' TSTP
  is_waiting=true
  while $is_waiting; do
    is_waiting=false
    read -r _ <&4
  done
  kill -s TERM 0
  kill -s CONT 0
  for _ in 1 2 3 4 5 6; do
    sleep 1
    kill -0 $$ || break
  done
  tidy
  kill -s KILL 0
}

start_watching() {
  watch &
  watcher=$!
}

stop_watching() {
  [ -z "$watcher" ] || { kill -s KILL "$watcher" && wait "$watcher"; } 2>/dev/null
  watcher=
}

abandon() {
  if is_edited && [ -t 1 ]; then
    printf '\nThe review has ended. What you saved is kept in %s\n' "$plan"
    sleep 4
  fi
  tidy
  [ -z "$watcher" ] || kill -s KILL 0
  exit 0
}

# Keys that were typed before the question are read and thrown away.
is_approved() {
  stty -icanon min 0 time 0 && cat >/dev/null && stty icanon echo isig icrnl opost min 1 || return
  printf '%s ' "$question"
  read -r answer || { echo; return 1; }
  case $answer in
    [Yy] | [Yy][Ee][Ss]) ;;
    *) return 1 ;;
  esac
}

watcher=
trap abandon TERM
if [ -n "$plan" ]; then
  cd "$directory" 2>/dev/null
  # A window may hold the user's other files, so it is left for them to close.
  $is_graphical || start_watching
  # Ctrl-C is the editor's to answer.
  trap : INT QUIT
  : >"$link/opened"
  "$@" "$plan" 3>&- 4<&-
  status=$?
  true 2>/dev/null >"$link/closed"
  stop_watching
  trap '' INT QUIT
  echo "$status" >&3
  read -r order <&4 || abandon
  [ "$order" = ask ] || exit 0
fi

trap 'echo; stop_watching; exit 0' INT QUIT
start_watching
if is_approved; then
  stop_watching
  echo approved >&3
fi
stop_watching
exit 0
