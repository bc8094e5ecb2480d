# Git runs this in the sandbox, in place of its signing program. It hands the request
# to Remit, which keeps the keys outside. The lines above set folder, format and real.

action= key= signature= namespace= previous=
[ "$format" = default-key ] && action=default-key
for word; do
	case $previous in
	-bsau) action=sign key=$word ;;
	--verify) action=verify signature=$word ;;
	-Y) [ "$word" = sign ] && action=sign ;;
	-f) key=$word ;;
	-n) namespace=$word ;;
	esac
	previous=$word
done
# Whatever else is asked of the program needs no secret, or does not get it.
if [ -z "$action" ] || { [ "$format" = ssh ] && [ "$namespace" != git ]; }; then
	exec "$real" "$@"
fi

request=$(mktemp -d "$folder/exchange/XXXXXXXX") || exit
trap 'rm -rf "$request"' EXIT
printf %s "$key" >"$request/key"
case "$action $format" in
"sign ssh")
	cat "$previous" >"$request/input" || exit
	head -n 1 "$key" >"$request/public" 2>/dev/null
	;;
"verify "*)
	cat "$signature" >"$request/signature" || exit
	cat >"$request/input"
	;;
"sign "*) cat >"$request/input" ;;
esac

mkfifo "$request/done" || exit
exec 3<>"$request/done"
echo "$action $format ${request##*/}" >"$folder/requests" || exit
read -r code <&3

cat "$request/errors" >&2
if [ "$action $format $code" = "sign ssh 0" ]; then
	cat "$request/output" >"$previous.sig" || exit
else
	cat "$request/output"
fi
exit "$code"
