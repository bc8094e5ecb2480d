package inline

import (
	"slices"
	"strings"
)

// A language lists the functions that matter. A name that starts with a dot
// matches on any object; the others match exactly.
type language struct {
	dialect
	deletes string // the functions that delete a path
	shells  string // the functions that run a command
	// optionalParens is set where a call needs no parentheses.
	optionalParens bool
}

var languages = map[string]language{
	"python": {
		dialect: dialect{comments: []string{"#"}, pythonStrings: true},
		deletes: ".rmtree .unlink .rmdir .removedirs .send2trash os.remove",
		shells: `os.system os.popen .system .getoutput .getstatusoutput .check_call .check_output .Popen
			subprocess.run subprocess.call sp.run sp.call pty.spawn`,
	},
	"javascript": {
		dialect: dialect{comments: []string{"//"}, backticks: str, regexps: true},
		deletes: `.rmSync .unlinkSync .rmdirSync .removeSync .emptyDirSync .rm .unlink .rmdir .rimraf .rimrafSync
			rimraf.sync fs.remove Deno.remove`,
		shells: ".execSync .exec .spawnSync .spawn .execFileSync .execFile",
	},
	"perl": {
		dialect: dialect{
			comments: []string{"#"}, backticks: command, regexps: true, substitution: "$",
			quotes: "s y tr m q qq qw qr qx",
		},
		deletes:        "unlink rmdir .rmtree .remove_tree",
		shells:         "system exec readpipe",
		optionalParens: true,
	},
	"ruby": {
		dialect: dialect{comments: []string{"#"}, backticks: command, regexps: true, substitution: "#{", quotes: "%x %q %Q %w %r"},
		deletes: `File.delete Dir.delete .unlink .rmdir .rm .rm_f .rm_r .rm_rf .rmtree .remove_dir .remove_entry
			.remove_entry_secure FileUtils.remove`,
		shells:         ".system .exec .spawn IO.popen .capture2 .capture3",
		optionalParens: true,
	},
	"php": {
		dialect: dialect{comments: []string{"//", "#"}, backticks: command, substitution: "$"},
		deletes: "unlink rmdir",
		shells:  "system exec shell_exec passthru popen proc_open",
	},
	"other": {
		dialect: dialect{comments: []string{"#"}},
		deletes: "os.remove unlink file.remove rm",
		shells:  "os.execute io.popen system system2",
	},
}

// These lists of functions apply in every language.
const (
	evaluators = "eval exec Function instance_eval .runInThisContext .runInNewContext"
	decoders   = `.b64decode .b32decode .b85decode .a85decode .urlsafe_b64decode .decodebytes .unhexlify .fromhex
		.decompress codecs.decode marshal.loads atob Buffer.from .fromCharCode .gunzipSync .inflateSync .decode64
		.strict_decode64 .unpack .unpack1 .decode_base64 pack base64_decode gzinflate gzuncompress str_rot13 hex2bin`
	fetchers = ".urlopen requests.get httpx.get fetch HTTP.get URI.open"
	openers  = `.open .readFileSync .readFile .writeFileSync .writeFile File.read File.write file_get_contents
		file_put_contents .listdir`
	homes = "Path.home pathlib.Path.home .homedir process.env.HOME process.env.USERPROFILE Dir.home"
	// pathHelpers return their first argument, as far as a path is concerned.
	pathHelpers = "path.join os.path.join File.join .Path .expanduser .expand_path .abspath .realpath .resolve .glob str"
)

const (
	// maxTokens bounds the tokens of an argument that are looked at.
	maxTokens = 64
	// maxValue bounds the strings that are followed through variables.
	maxValue = 1024
	// maxCalls bounds the nested calls through which a path is followed.
	maxCalls = 4
)

// listsFunction reports whether a list names a function.
func listsFunction(list, function string) bool {
	last := function[strings.LastIndexAny(function, ".:")+1:]
	for entry := range strings.FieldsSeq(list) {
		if entry == function {
			return true
		}
		if entry[0] == '.' && entry[1:] == last {
			return true
		}
	}
	return false
}

var signsOfDecoding = []string{
	"b64decode", "decode64", "decode_base64", "base64_decode", "atob(", "fromhex", "unhexlify", "decompress",
	"'base64'", `"base64"`,
}

// Decodes reports whether a program may print text that it decoded.
func Decodes(code string) bool {
	return slices.ContainsFunc(signsOfDecoding, func(sign string) bool { return strings.Contains(code, sign) })
}
