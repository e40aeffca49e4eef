package server

import (
	"cmp"
	"context"
	"strings"
	"testing"
)

func TestABadConfigNamesItsFlag(t *testing.T) {
	for want, config := range map[string]Config{
		"--listen :0 can be reached from other machines":             {Listen: ":0"},
		"--http-listen 0.0.0.0:0 can be reached from other machines": {HTTPListen: "0.0.0.0:0"},
		"--listen: address 7411: missing port":                       {Listen: "7411"},
		"--tls-cert and --tls-key must be given together":            {TLSCertFile: "tls.crt"},
		"--tls-client-ca needs --tls-cert":                           {TLSClientCAFile: "ca.crt"},
		"the certificate absent.crt and its key absent.key":          {TLSCertFile: "absent.crt", TLSKeyFile: "absent.key"},
		"holds no token": {TokenFile: tempFile(t, "# none\n")},
		"line 2: a token may be followed only by its expiry": {TokenFile: tempFile(t, "one\ntwo words\n")},
		`"api" cannot be exempt`:                             {TokenExempt: []string{"api"}},
		"--max-solves must not be negative":                  {MaxSolves: -1},
		"--memory-limit is 512 bytes":                        {MemoryLimit: 512},
		"--trace-sample-ratio is 2":                          {TraceSampleRatio: new(2.0)},
		"must be a URL such as":                              {OTLPEndpoint: "collector:4317"},
		"--pprof needs the HTTP port":                        {Pprof: true, HTTPListen: "off"},
	} {
		config.Listen, config.HTTPListen = cmp.Or(config.Listen, "127.0.0.1:0"), cmp.Or(config.HTTPListen, "127.0.0.1:0")
		ended, cancel := context.WithCancel(t.Context())
		cancel()
		if err := Run(ended, config); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
