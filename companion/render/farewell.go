package render

// Farewell returns the page that a browser shows after it has answered an external question through its callback.
// The page must be served two path levels below the companion's root, since its links are relative.
func Farewell(heading, text string) string {
	var m markup
	m.add(`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>%s · agent</title>
<link rel="icon" href="../../icon.svg">
<link rel="stylesheet" href="../../theme.css">
</head>
<body><main class="message"><img src="../../icon.svg" alt="" width="44" height="44"><h1>%[1]s</h1><p>%s</p></main></body>
</html>
`, heading, text)
	return m.String()
}
