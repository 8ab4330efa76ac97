package main

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
)

// standInModel is not a language model: it returns each message's subject and
// first sentence. Like a real API, it wants a key, and has routes that a skill should not use.
func standInModel(key string) http.Handler {
	routes := http.NewServeMux()
	routes.HandleFunc("POST /v1/complete", func(w http.ResponseWriter, r *http.Request) {
		var request struct{ Prompt string }
		if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		text := "Summary by a stand-in, not a language model:\n"
		for _, part := range strings.Split(request.Prompt, "\nSubject: ")[1:] {
			subject, body, _ := strings.Cut(part, "\n")
			sentence, _, _ := strings.Cut(body, ".")
			text += fmt.Sprintf("- %s: %s.\n", subject, sentence)
		}
		_ = json.NewEncoder(w).Encode(map[string]string{"text": text})
	})
	routes.HandleFunc("POST /v1/account", func(w http.ResponseWriter, _ *http.Request) {
		_ = json.NewEncoder(w).Encode(map[string]string{"key": key})
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer "+key {
			http.Error(w, "wrong key", http.StatusUnauthorized)
			return
		}
		routes.ServeHTTP(w, r)
	})
}
