// Package login recognises passwords and tokens among the settings of tools.
package login

import (
	"net/url"
	"slices"
	"strings"

	"github.com/skillhold/skillhold/internal/base/lazy"
)

// Placeholder is for a program that will not start without a token.
const Placeholder = "skillhold-placeholder"

var (
	secretName  = lazy.Regexp(`(?i)token|secret|passw|pass$|passphrase|credential|cookie|api[-_]?key|private[-_]?key|access[-_]?key|auth$|authorization`)
	secretValue = lazy.Regexp(`(?i)\b(https?|ftps?|socks\w*)://[^/\s@]+@|://[^/\s@]*:[^/\s@]+@|authorization:|\bbearer \S|(token|secret|password|api_?key)\w*[=:] ?[^\s$]` +
		`|\b(gh[opsur]_|github_pat_|glpat-|npm_|pypi-|xox[abp]-|sk-)[\w-]{16}`)
	// A compiler's flag defines a name. One that sets it to 0 or 1 is a switch, whatever it is called.
	definedName = lazy.Regexp(`(\w+)=`)
	switchFlag  = lazy.Regexp(`^[\w. -]+=[01]$`)
	userInURL   = lazy.Regexp(`(?i)(https?://)[^/\s]+@`)
	// Go takes an address without a scheme.
	userInList = lazy.Regexp(`(^|[\s,|])[^/\s,|]+@`)
	queryInURL = lazy.Regexp(`\?[^\s,|]*`)
)

// IsName reports whether a setting's name says that it holds a secret.
func IsName(key string) bool { return secretName().MatchString(key) }

// IsIn reports whether a value shows a secret: a URL with a login, a header, or a token of a known form.
func IsIn(value string) bool { return secretValue().MatchString(value) }

// IsInFlag is [IsIn] for a flag of a build, which may also define a secret, as -DDB_PASS=x and -X=main.licenseKey=x do.
func IsInFlag(flag string) bool {
	isSecret := func(match []string) bool {
		return IsName(match[1]) || strings.HasSuffix(strings.ToLower(match[1]), "key")
	}
	return !switchFlag().MatchString(flag) && (IsIn(flag) || slices.ContainsFunc(definedName().FindAllStringSubmatch(flag, -1), isSecret))
}

// WithoutUsers takes the login out of each HTTP URL in a text.
func WithoutUsers(text string) string { return userInURL().ReplaceAllString(text, "$1") }

// PublicPatterns takes the logins out of a list of addresses in which ? is a wildcard.
func PublicPatterns(list string) string {
	return userInList().ReplaceAllString(WithoutUsers(list), "$1")
}

// PublicAddresses takes the logins and the queries out of a list of registries.
func PublicAddresses(list string) string {
	return queryInURL().ReplaceAllString(PublicPatterns(list), "")
}

// FromNetrc returns the login that the text of a .netrc has for a host, or nil. It passes over a default entry.
func FromNetrc(text, host string) *url.Userinfo {
	var user, password string
	isHosts := false
	words := strings.Fields(text)
	for i := 0; i+1 < len(words); i++ {
		keyword, value := words[i], strings.Trim(words[i+1], `"`)
		switch keyword {
		case "default":
			isHosts = false
			continue
		case "machine":
			isHosts, user, password = strings.EqualFold(value, host), "", ""
		case "login":
			user = value
		case "password":
			password = value
		default:
			continue
		}
		i++
		if isHosts && user != "" && password != "" {
			return url.UserPassword(user, password)
		}
	}
	return nil
}
