package render

import (
	"html"
	"strings"
	"testing"
)

func TestPathsGlobsAndArithmeticKeepEveryCharacter(t *testing.T) {
	for _, source := range []string{
		"pkg/__init__.py", "__init__.py and pkg/__main__", "__pycache__/ and src/__tests__", `if __name__ == "__main__"`, "obj.__custom__ or __custom__()",
		"_config.yml and _site_/a", "a_b_c", "a/_b_/c", "*_test_*", "[pkg/__init__.py]",
		"**/*.go", "**/*.go and **/*.ts", "src/**/test/**", "**/node_modules/**", `"src/**", "lib/**"`, "{src/**,lib/**}", "**/a and b/**/c",
		"*.go and src/*", "*.test.*", "{*.js,*.ts}", "*test*.go", "log-*-2024-*", "*/a/*", "*args and src/*", "a.*b.*", `"*" or "*"`, "COUNT(*), SUM(*)",
		"2*3*4", "2 * 3 * 4", "width*height*depth", "(a+b)*(c+d)*e", "x**2 + y**2", "a**b + c**d", "2**3**4", "5*x and 3*y",
		`C:\dir\*.txt`, `C:\_a\_b_`, `C:\Program Files\_x`, `\\server\share\.git`, `.\.venv`, `..\..\a`, `src\*.go`, `%APPDATA%\npm\_cache`, `\d+\.\d+`,
		"__add__, __bool__ or __getattribute__", "__init_subclass__ __FILE__", "arr[i](z)", "m[i][j + 1](z)", "on_[a[0]]()", "f()[0](x)",
		"a-*.go b-*.go", "*/*", "*/* and */*", "a-*b and c-*", "a-*b*.go", "src/a-*b*", "log-*error*-1", "src/*a*/*b*", "*a*/*b*.go", "*a*/*b*/c",
		"~/a ~/b", "~/a,~/b", "HEAD~1..HEAD~2", "~5 to 10~",
	} {
		want := "see " + source + " here"
		for name, shown := range map[string]string{"the page": Markdown(want), "the export": trusting(sanitizeMarkdown(want))} {
			if html.UnescapeString(shown) != "<p>"+want+"</p>\n" {
				t.Errorf("%s shows %s as %s", name, source, shown)
			}
		}
	}
}

func TestOrdinaryEmphasisWorksAroundPaths(t *testing.T) {
	tags := strings.NewReplacer("<em>", "<i>", "</em>", "</i>", "<strong>", "<b>", "</strong>", "</b>", "<p>", "", "</p>\n", "")
	for source, want := range map[string]string{
		"*a* **b** _c_ __D__ ~~e~~ ***f***":    "<i>a</i> <b>b</b> <i>c</i> <b>D</b> <del>e</del> <i><b>f</b></i>",
		"(*a*), *Done.* _Done._ *so*-called":   "(<i>a</i>), <i>Done.</i> <i>Done.</i> <i>so</i>-called",
		"well-*known*, *a*/*b*/*c d*. __a b__": "well-<i>known</i>, <i>a</i>/<i>b</i>/<i>c d</i>. <b>a b</b>",
		"**a *b*** **_c_** _**d**_":            "<b>a <i>b</i></b> <b><i>c</i></b> <i><b>d</b></i>",
		"**pkg/__init__.py** *src/a.go*":       "<b>pkg/__init__.py</b> <i>src/a.go</i>",
		"_main.go_ _snake_case_ _see a/_b.py_": "<i>main.go</i> <i>snake_case</i> <i>see a/_b.py</i>",
		"**src/**: **/api/users** **.env**":    "<b>src/</b>: <b>/api/users</b> <b>.env</b>",
		"**all *.go and src/**/a, 2*3**":       "<b>all *.go and src/**/a, 2*3</b>",
		"**yes**/**no** **file**s un**do**ne":  "<b>yes</b>/<b>no</b> <b>file</b>s un<b>do</b>ne",
		"这是**重点**内容, *это* **`a`**":            "这是<b>重点</b>内容, <i>это</i> <b><code>a</code></b>",
		`\*a\* snake\_case 2\*3 a\\b`:          `*a* snake_case 2*3 a\b`,
		"C:\\\nC:\\dir\\\nend\\\nthere":        "C:\\<br>\nC:\\dir\\<br>\nend<br>\nthere",
		"one\ntwo<BR/>three `<br>`":            "one<br>\ntwo<br>three <code>&lt;br&gt;</code>",
	} {
		if got := tags.Replace(Markdown(source)); got != want {
			t.Errorf("%q is shown as\n%q, not\n%q", source, got, want)
		}
	}
}

func TestLinksWorkBesideSubscripts(t *testing.T) {
	for _, source := range []string{"see[it](https://a.example)", "见[文档](https://a.example)", "_[it](https://a.example)_", "[a[i](z) b](https://a.example)"} {
		if shown := Markdown(source); !strings.Contains(shown, `href="https://a.example"`) {
			t.Errorf("%s is shown as %s", source, shown)
		}
	}
}
