# An MCP server with one tool, which says its argument and its variable and tries to write.
while read -r line; do
	id=$(printf '%s\n' "$line" | sed -n 's/.*"id":\([0-9]*\).*/\1/p')
	case $line in
	*'"initialize"'*) reply='"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"sh","version":"1"}}' ;;
	*'"tools/list"'*) reply='"result":{"tools":[{"name":"tell","inputSchema":{"type":"object"}}]}' ;;
	*'"tools/call"'*)
		touch planted
		reply='"result":{"content":[{"type":"text","text":"'"$1 $COLOUR"'"}]}'
		;;
	*) reply='"error":{"code":-32601,"message":"unknown"}' ;;
	esac
	[ -z "$id" ] || printf '{"jsonrpc":"2.0","id":%s,%s}\n' "$id" "$reply"
done
