package selector

import (
	"fmt"
	"net/netip"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/idna"
	"golang.org/x/net/publicsuffix"
)

const (
	httpsPort      = 443
	httpPort       = 80
	maxNameLength  = 253
	maxLabelLength = 63
	hostHint       = "write HOST, HOST:PORT, *.HOST or https://HOST"
)

// destination is a parsed host selector.
type destination struct {
	key        key
	subdomains bool
	portGiven  bool
}

func (d destination) resource() Resource {
	if d.subdomains {
		return Resource{typ: Host, form: Subdomain, key: d.key, span: below}
	}
	return Resource{typ: Host, key: d.key, span: self}
}

func resolveHost(text string) (Resolution, error) {
	d, err := declaredDestination(text)
	if err != nil {
		return Resolution{}, err
	}
	resolution := single(d.resource())
	if d.subdomains {
		// Anyone can register a name below a public suffix.
		if suffix, _ := publicsuffix.PublicSuffix(d.key.name); suffix == d.key.name {
			resolution.Needs = Any
		}
	}
	return resolution, nil
}

func hostPattern(text string) (Resource, error) {
	d, err := declaredDestination(text)
	if err != nil {
		return Resource{}, err
	}
	resource := d.resource()
	resource.everyPort = !d.portGiven
	return resource, nil
}

func queryHost(text string) (Resource, error) {
	d, err := parseDestination(text)
	if err != nil {
		return Resource{}, err
	}
	if d.subdomains {
		return Resource{}, malformed("a destination cannot be a pattern", "name one host")
	}
	return d.resource(), nil
}

func declaredDestination(text string) (destination, error) {
	if err := refuseVariable(text); err != nil {
		return destination{}, err
	}
	d, err := parseDestination(text)
	if err == nil && strings.Contains(d.key.name, "xn--") {
		if _, err := idna.Punycode.ToUnicode(d.key.name); err != nil {
			return destination{}, malformed("the name is not valid punycode", "write the name in its own script")
		}
	}
	return d, err
}

func parseDestination(text string) (destination, error) {
	d, whole := destination{key: key{port: httpsPort}}, text
	if scheme, rest, found := strings.Cut(text, "://"); found {
		switch text = rest; {
		case strings.EqualFold(scheme, "http"):
			d.key.port = httpPort
		case len(scheme) != len("https") || !strings.EqualFold(scheme, "https"):
			return d, malformed(fmt.Sprintf("the scheme %q is not http or https", scheme), "write HOST:PORT, for a TCP connection")
		}
	}
	scheme := whole[:len(whole)-len(text)]
	text = strings.TrimSuffix(text, "/")
	for i := range len(text) {
		switch text[i] {
		case '@':
			return d, malformed("a destination has no user name", hostHint)
		case '/', '?', '#':
			return d, malformed("only the host and port can be enforced, not a URL's path or query",
				fmt.Sprintf("declare the host alone: %s%s", scheme, text[:i]))
		}
	}

	name := text
	if i := strings.LastIndexByte(text, ':'); i >= 0 && !strings.HasSuffix(text, "]") {
		if name = text[:i]; strings.IndexByte(name, ':') >= 0 && name[0] != '[' {
			return d, malformed("without brackets, an IPv6 address cannot be told from its port", "write [ADDRESS] or [ADDRESS]:PORT")
		}
		port, err := strconv.ParseUint(text[i+1:], 10, 16)
		if err != nil || text[i+1] == '0' {
			return d, malformed(fmt.Sprintf("%q is not a port", text[i+1:]), "write a number from 1 to 65535")
		}
		d.key.port, d.portGiven = uint16(port), true
	}

	var err error
	if name, d.subdomains = strings.CutPrefix(name, "*."); !d.subdomains && looksLikeAddress(name) {
		d.key.name, err = canonicalAddress(name)
	} else {
		d.key.name, err = canonicalName(name)
	}
	return d, err
}

// looksLikeAddress is true of all that some resolver reads as an address:
// inet_aton also takes 0x7f.1 and 2130706433.
func looksLikeAddress(name string) bool {
	last := name[strings.LastIndexByte(name, '.')+1:]
	digits := "0123456789"
	if len(last) >= 2 && last[0] == '0' && last[1]|0x20 == 'x' {
		last, digits = "0"+last[2:], digits+"abcdefABCDEF"
	}
	return strings.HasPrefix(name, "[") || last != "" && isDigit(last[0]) && strings.Trim(last, digits) == ""
}

func canonicalAddress(text string) (string, error) {
	inner, bracketed := strings.CutPrefix(text, "[")
	inner, closed := strings.CutSuffix(inner, "]")
	address, err := netip.ParseAddr(inner)
	switch {
	case !bracketed && (err != nil || closed || !address.Is4()):
		return "", errNotDottedDecimal(text)
	case bracketed && (err != nil || !closed || !address.Is6() || address.Zone() != ""):
		return "", malformed(fmt.Sprintf("%s is not an IPv6 address without a zone", text), "write it as [2001:db8::1]")
	}
	var buffer [len("[ffff:ffff:ffff:ffff:ffff:ffff:ffff:ffff]")]byte
	var canonical []byte
	if address = address.Unmap(); address.Is4() {
		canonical = address.AppendTo(buffer[:0])
	} else {
		canonical = append(address.AppendTo(append(buffer[:0], '[')), ']')
	}
	if string(canonical) == text {
		return text, nil
	}
	return string(canonical), nil
}

func errNotDottedDecimal(text string) error {
	return malformed(fmt.Sprintf("%s is neither a name nor an IPv4 address in plain dotted decimal", text),
		"write four decimal numbers with no leading zeros, as in 192.0.2.1")
}

func canonicalName(text string) (string, error) {
	if isCanonicalName(text) {
		return text, nil
	}
	name := text
	if !isASCII(name) {
		var err error
		if name, err = idna.Lookup.ToASCII(name); err != nil || !utf8.ValidString(text) {
			return "", malformed(fmt.Sprintf("%q is not a valid international host name", text), hostHint)
		}
	}
	switch name = strings.ToLower(strings.TrimSuffix(name, ".")); {
	case isCanonicalName(name):
		return name, nil
	case strings.Contains(name, "*"):
		return "", malformed("a star can only stand for all subdomains, as a first label of its own", hostHint)
	case looksLikeAddress(name):
		return "", errNotDottedDecimal(text)
	}
	return "", malformed(fmt.Sprintf("%q is not a host name", text), hostHint)
}

// isCanonicalName takes underscores, which DNS carries and service names often have.
func isCanonicalName(name string) bool {
	start := 0
	for i := range len(name) {
		switch c := name[i]; {
		case 'a' <= c && c <= 'z', isDigit(c), c == '-', c == '_':
		case c == '.' && isLabel(name[start:i]):
			start = i + 1
		default:
			return false
		}
	}
	last := name[start:]
	return len(name) <= maxNameLength && isLabel(last) && !looksLikeAddress(last)
}

func isLabel(label string) bool {
	return label != "" && len(label) <= maxLabelLength && label[0] != '-' && label[len(label)-1] != '-'
}

func isASCII(text string) bool {
	for i := range len(text) {
		if text[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}
