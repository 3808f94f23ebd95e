package highlight

import "example.com/bulkhead/host/style"

// language has its words in strings, which cost nothing at start.
type language struct {
	names, keywords string
	// spans are tried in order.
	spans   []span
	anyCase bool
}

const constants = "true false nil null None True False undefined nullptr NULL"

var (
	slashes = span{start: "//", colour: style.Dim}
	hash    = span{start: "#", colour: style.Dim}
	stars   = span{start: "/*", end: "*/", colour: style.Dim, multiline: true}
	double  = span{start: `"`, end: `"`, colour: style.Green, escapes: true}
	single  = span{start: "'", end: "'", colour: style.Green, escapes: true}
	triple  = span{start: `"""`, end: `"""`, colour: style.Green, multiline: true}
	ticks   = span{start: "`", end: "`", colour: style.Green, multiline: true}

	likeC     = []span{slashes, stars, triple, double, single}
	likeShell = []span{hash, triple, {start: "'''", end: "'''", colour: style.Green, multiline: true}, double, single}
)

const (
	flow    = "if else for while do switch case default break continue return "
	objects = flow + "class interface enum new this super try catch finally throw import public private protected static void "
)

var languages = []language{
	{names: "go golang", spans: []span{slashes, stars, ticks, double, single},
		keywords: "break case chan const continue default defer else fallthrough for func go goto if import interface map package range return select struct switch type var"},
	{names: "javascript js jsx mjs cjs typescript ts tsx", spans: []span{slashes, stars, ticks, double, single},
		keywords: objects + "as async await const delete export extends from function implements in instanceof let of readonly type typeof var yield"},
	{names: "python py python3", spans: likeShell,
		keywords: "and as assert async await break class continue def del elif else except finally for from global if import in is lambda nonlocal not or pass raise return try while with yield"},
	// A single quote is more often a lifetime than a character.
	{names: "rust rs", spans: []span{slashes, stars, double},
		keywords: "as async await break const continue crate dyn else enum fn for if impl in let loop match mod move mut pub ref return self static struct trait type unsafe use where while"},
	{names: "java", spans: likeC,
		keywords: objects + "abstract boolean char double extends final float implements instanceof int long package record throws var"},
	{names: "kotlin kt kts", spans: likeC,
		keywords: objects + "as companion data fun in internal is object open override package sealed suspend val var when"},
	{names: "csharp cs c#", spans: likeC,
		keywords: objects + "async await bool foreach in int internal is namespace out override readonly record ref string struct using var"},
	{names: "c h cpp c++ cc hpp", spans: likeC,
		keywords: objects + "auto bool char const constexpr define delete double extern float include int long namespace sizeof struct template typedef typename unsigned using virtual"},
	{names: "ruby rb", spans: likeShell,
		keywords: "begin break case class def do else elsif end ensure for if in module next require rescue return self then unless until when while yield"},
	{names: "bash sh shell zsh", spans: []span{hash, double, single},
		keywords: "case do done elif else esac export fi for function if in local return then until while"},
	{names: "sql", spans: []span{{start: "--", colour: style.Dim}, stars, single}, anyCase: true,
		keywords: "alter and as by create delete drop from group having in index insert into is join left limit not on or order select set table update values where with"},
	{names: "json jsonc css scss", spans: []span{stars, double, single}},
	{names: "yaml yml toml ini dockerfile makefile make", spans: likeShell},
	{names: "html xml svg", spans: []span{{start: "<!--", end: "-->", colour: style.Dim, multiline: true}, {start: "<", end: ">", colour: style.Blue}}},
}
