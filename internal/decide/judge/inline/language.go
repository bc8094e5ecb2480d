package inline

import (
	"slices"
	"strings"
)

// A language lists the functions that matter. A name that starts with a dot
// matches on any object; the others match exactly.
type language struct {
	dialect
	deletes, shells string
	// bare is set where a call needs no parentheses.
	bare bool
}

var languages = map[string]language{
	"python": {
		dialect: dialect{comments: []string{"#"}, triple: true},
		deletes: ".rmtree .unlink .rmdir .removedirs .send2trash os.remove",
		shells:  "os.system os.popen .system .getoutput .getstatusoutput .check_call .check_output .Popen subprocess.run subprocess.call sp.run sp.call pty.spawn",
	},
	"javascript": {
		dialect: dialect{comments: []string{"//"}, backticks: str, regexps: true},
		deletes: ".rmSync .unlinkSync .rmdirSync .removeSync .emptyDirSync .rm .unlink .rmdir .rimraf .rimrafSync rimraf.sync fs.remove Deno.remove",
		shells:  ".execSync .exec .spawnSync .spawn .execFileSync .execFile",
	},
	"perl": {
		dialect: dialect{comments: []string{"#"}, backticks: command, regexps: true, holes: "$", quotes: "s y tr m q qq qw qr qx"}, bare: true,
		deletes: "unlink rmdir .rmtree .remove_tree", shells: "system exec readpipe",
	},
	"ruby": {
		dialect: dialect{comments: []string{"#"}, backticks: command, regexps: true, holes: "#{", quotes: "%x %q %Q %w %r"}, bare: true,
		deletes: "File.delete Dir.delete .unlink .rmdir .rm .rm_f .rm_r .rm_rf .rmtree .remove_dir .remove_entry .remove_entry_secure FileUtils.remove",
		shells:  ".system .exec .spawn IO.popen .capture2 .capture3",
	},
	"php": {
		dialect: dialect{comments: []string{"//", "#"}, backticks: command, holes: "$"},
		deletes: "unlink rmdir", shells: "system exec shell_exec passthru popen proc_open",
	},
	"other": {
		dialect: dialect{comments: []string{"#"}},
		deletes: "os.remove unlink file.remove rm", shells: "os.execute io.popen system system2",
	},
}

const (
	evaluators = "eval exec Function instance_eval .runInThisContext .runInNewContext"
	decoders   = `.b64decode .b32decode .b85decode .a85decode .urlsafe_b64decode .decodebytes .unhexlify .fromhex .decompress codecs.decode marshal.loads
		atob Buffer.from .fromCharCode .gunzipSync .inflateSync .decode64 .strict_decode64 .unpack .unpack1 .decode_base64 pack base64_decode gzinflate gzuncompress str_rot13 hex2bin`
	fetchers = ".urlopen requests.get httpx.get fetch HTTP.get URI.open"
	openers  = ".open .readFileSync .readFile .writeFileSync .writeFile File.read File.write file_get_contents file_put_contents .listdir"
	homes    = "Path.home pathlib.Path.home .homedir process.env.HOME process.env.USERPROFILE Dir.home"
	// passers return their first argument, as far as a path is concerned.
	passers = "path.join os.path.join File.join .Path .expanduser .expand_path .abspath .realpath .resolve .glob str"
	// reach bounds the tokens of an argument that are looked at.
	reach = 64
	// maxValue bounds the strings that are followed through variables.
	maxValue = 1024
)

// calls reports whether a list names a function.
func calls(list, function string) bool {
	last := function[strings.LastIndexAny(function, ".:")+1:]
	for entry := range strings.FieldsSeq(list) {
		if entry == function || entry[0] == '.' && entry[1:] == last {
			return true
		}
	}
	return false
}

// Decodes reports whether a program may print text that it decoded.
func Decodes(code string) bool {
	return slices.ContainsFunc([]string{"b64decode", "decode64", "decode_base64", "base64_decode", "atob(", "fromhex", "unhexlify", "decompress", "'base64'", `"base64"`},
		func(sign string) bool { return strings.Contains(code, sign) })
}
