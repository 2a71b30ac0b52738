SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE FUNCTION public.telegram_relay_announce() RETURNS trigger
    LANGUAGE plpgsql
    SET search_path TO ''
    AS $$
begin
  perform pg_notify('telegram_relay', new.id || ' ' || encode(sha256(uuid_send(new.uuid)), 'hex'));
  return null;
end $$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.telegram_relay_migrations (
    version integer NOT NULL
);
CREATE TABLE public.telegram_replies (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    uuid uuid NOT NULL,
    session_id text NOT NULL,
    directory text,
    reply_text text,
    telegram_message_id integer,
    telegram_chat_id bigint NOT NULL,
    created_at timestamp with time zone DEFAULT now(),
    processed boolean DEFAULT false,
    processed_at timestamp with time zone,
    processed_error text,
    is_voice boolean DEFAULT false,
    audio_base64 text,
    voice_file_type text,
    voice_duration_seconds integer,
    reply_to_message_id integer,
    sender_id bigint,
    button text,
    update_key text,
    claimant text,
    reaction text,
    notices integer DEFAULT 0 NOT NULL
);
CREATE TABLE public.telegram_reply_contexts (
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    chat_id bigint NOT NULL,
    uuid uuid NOT NULL,
    session_id text NOT NULL,
    message_id integer,
    directory text,
    created_at timestamp with time zone DEFAULT now(),
    expires_at timestamp with time zone DEFAULT (now() + '24:00:00'::interval),
    is_active boolean DEFAULT true,
    buttons text[] DEFAULT '{}'::text[] NOT NULL
);
CREATE TABLE public.telegram_sends (
    uuid uuid NOT NULL,
    key text NOT NULL,
    text_ids bigint[] DEFAULT '{}'::bigint[] NOT NULL,
    voice_id bigint,
    busy_until timestamp with time zone NOT NULL,
    created_at timestamp with time zone DEFAULT now() NOT NULL
);
CREATE TABLE public.telegram_subscribers (
    uuid uuid NOT NULL,
    chat_id bigint NOT NULL,
    username text,
    first_name text,
    created_at timestamp with time zone DEFAULT now(),
    last_notified_at timestamp with time zone,
    notifications_sent integer DEFAULT 0,
    is_active boolean DEFAULT true,
    user_id bigint,
    topic_id bigint,
    recent_sends timestamp with time zone[] DEFAULT '{}'::timestamp with time zone[] NOT NULL
);
INSERT INTO public.telegram_relay_migrations (version) VALUES (1);
INSERT INTO public.telegram_relay_migrations (version) VALUES (2);
INSERT INTO public.telegram_replies (id, uuid, session_id, directory, reply_text, telegram_message_id, telegram_chat_id, created_at, processed, processed_at, processed_error, is_voice, audio_base64, voice_file_type, voice_duration_seconds, reply_to_message_id, sender_id, button, update_key, claimant, reaction, notices) VALUES ('fa1d6fc2-e907-476b-ad3e-c7e251942d0f', '5b1f0c1e-8a57-4c1d-9e57-0f6b7c2d3a41', 'ses_1', '/home/ada/app', 'Ship it, s''il te plaît.', 4, 5000001000, '2026-12-30 07:51:35.806868+00', false, NULL, NULL, false, NULL, NULL, NULL, 3, 5000001000, NULL, '123456789 5000001000 4', NULL, NULL, 0);
INSERT INTO public.telegram_reply_contexts (id, chat_id, uuid, session_id, message_id, directory, created_at, expires_at, is_active, buttons) VALUES ('59b02c67-5d8e-4d26-8aac-6ec524e08aaf', 5000001000, '5b1f0c1e-8a57-4c1d-9e57-0f6b7c2d3a41', 'ses_1', 3, '/home/ada/app', '2026-12-30 07:51:35.79218+00', '2027-01-01 07:51:35.79218+00', true, '{}');
INSERT INTO public.telegram_subscribers (uuid, chat_id, username, first_name, created_at, last_notified_at, notifications_sent, is_active, user_id, topic_id, recent_sends) VALUES ('5b1f0c1e-8a57-4c1d-9e57-0f6b7c2d3a41', 5000001000, NULL, 'Zoë', '2026-12-30 07:51:35.766353+00', '2026-12-30 07:51:35.79218+00', 1, true, 5000001000, NULL, '{"2026-12-30 07:51:35.787512+00"}');
ALTER TABLE ONLY public.telegram_relay_migrations
    ADD CONSTRAINT telegram_relay_migrations_pkey PRIMARY KEY (version);
ALTER TABLE ONLY public.telegram_replies
    ADD CONSTRAINT telegram_replies_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.telegram_replies
    ADD CONSTRAINT telegram_replies_update_key_key UNIQUE (update_key);
ALTER TABLE ONLY public.telegram_reply_contexts
    ADD CONSTRAINT telegram_reply_contexts_pkey PRIMARY KEY (id);
ALTER TABLE ONLY public.telegram_sends
    ADD CONSTRAINT telegram_sends_pkey PRIMARY KEY (uuid, key);
ALTER TABLE ONLY public.telegram_subscribers
    ADD CONSTRAINT telegram_subscribers_pkey PRIMARY KEY (uuid);
CREATE INDEX relay_contexts_by_message ON public.telegram_reply_contexts USING btree (chat_id, message_id);
CREATE INDEX relay_replies_by_message ON public.telegram_replies USING btree (telegram_chat_id, telegram_message_id);
CREATE INDEX relay_replies_by_subscriber ON public.telegram_replies USING btree (uuid, created_at);
CREATE INDEX relay_subscribers_by_chat ON public.telegram_subscribers USING btree (chat_id);
CREATE TRIGGER telegram_relay_announce AFTER INSERT ON public.telegram_replies FOR EACH ROW EXECUTE FUNCTION public.telegram_relay_announce();
ALTER TABLE ONLY public.telegram_replies
    ADD CONSTRAINT telegram_replies_uuid_fkey FOREIGN KEY (uuid) REFERENCES public.telegram_subscribers(uuid) ON DELETE CASCADE;
ALTER TABLE ONLY public.telegram_reply_contexts
    ADD CONSTRAINT telegram_reply_contexts_uuid_fkey FOREIGN KEY (uuid) REFERENCES public.telegram_subscribers(uuid) ON DELETE CASCADE;
ALTER TABLE ONLY public.telegram_sends
    ADD CONSTRAINT telegram_sends_uuid_fkey FOREIGN KEY (uuid) REFERENCES public.telegram_subscribers(uuid) ON DELETE CASCADE;
ALTER TABLE public.telegram_relay_migrations ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.telegram_replies ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.telegram_reply_contexts ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.telegram_sends ENABLE ROW LEVEL SECURITY;
ALTER TABLE public.telegram_subscribers ENABLE ROW LEVEL SECURITY;
REVOKE ALL ON FUNCTION public.telegram_relay_announce() FROM PUBLIC;
