package tpch

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"time"
)

// Storage serves the tables on loopback, in parts of whole rows, at /TABLE/PART.
type Storage struct {
	server         *httptest.Server
	parts          map[string][]string
	bytesPerSecond int
}

// Serve starts a Storage whose parts have about partBytes each. As with an object store,
// each connection is held to bytesPerSecond however many there are. With 0 it is not held.
func (d Data) Serve(partBytes, bytesPerSecond int) *Storage {
	s := &Storage{parts: map[string][]string{}, bytesPerSecond: bytesPerSecond}
	for table, text := range d {
		s.parts[table] = split(text, partBytes)
	}
	mux := http.NewServeMux()
	mux.HandleFunc("GET /{table}/{part}", s.servePart)
	s.server = httptest.NewServer(mux)
	return s
}

// Close stops the server, and breaks off whatever it is sending.
func (s *Storage) Close() {
	s.server.CloseClientConnections()
	s.server.Close()
}

func split(text string, size int) (parts []string) {
	for text != "" {
		end := min(size, len(text)) - 1
		end += strings.IndexByte(text[end:], '\n') + 1
		parts, text = append(parts, text[:end]), text[end:]
	}
	return parts
}

func (s *Storage) servePart(w http.ResponseWriter, r *http.Request) {
	parts := s.parts[r.PathValue("table")]
	index, err := strconv.Atoi(r.PathValue("part"))
	if err != nil || index < 0 || index >= len(parts) {
		http.NotFound(w, r)
		return
	}
	const chunk = 64 << 10
	text, began := parts[index], time.Now()
	w.Header().Set("Content-Length", fmt.Sprint(len(text)))
	for sent := 0; sent < len(text); sent += chunk {
		end := min(sent+chunk, len(text))
		if s.bytesPerSecond > 0 {
			time.Sleep(time.Until(began.Add(time.Duration(end) * time.Second / time.Duration(s.bytesPerSecond))))
		}
		if _, err := io.WriteString(w, text[sent:end]); err != nil {
			return // The executor has gone.
		}
	}
}
